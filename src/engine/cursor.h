#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/hash.h"

// A cursor is a place and four bytes that tell it from a mistyped one, or one of another listing.
namespace mayfly::engine {

inline std::string seal_cursor(std::string place, std::uint64_t listing) {
  const auto check = static_cast<std::uint32_t>(core::hash_of(place, listing));
  return place.append(reinterpret_cast<const char*>(&check), sizeof check);
}

// The place, which is empty for the empty cursor.
inline std::optional<std::string_view> open_cursor(std::string_view cursor, std::uint64_t listing) {
  if (cursor.empty()) return cursor;
  if (cursor.size() <= sizeof(std::uint32_t)) return std::nullopt;
  const std::string_view place = cursor.substr(0, cursor.size() - sizeof(std::uint32_t));
  if (seal_cursor(std::string(place), listing) != cursor) return std::nullopt;
  return place;
}

}  // namespace mayfly::engine
