#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/hash.h"
#include "engine/piece_id.h"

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

// The name and kind of the structure that a listing of structures goes on from.
using StructurePlace = std::pair<std::string_view, Kind>;
inline constexpr std::uint64_t kStructureListing = 3;

inline std::string seal_structure_cursor(const StructurePlace& place) {
  return seal_cursor(std::string(place.first) + static_cast<char>(place.second), kStructureListing);
}

// `place` is what open_cursor() gave, and not empty.
inline StructurePlace structure_at(std::string_view place) {
  return {place.substr(0, place.size() - 1), static_cast<Kind>(place.back())};
}

}  // namespace mayfly::engine
