#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

#include "base/time.h"

namespace mayfly::core {

struct SortKey {
  // In sorted order.
  enum class Type : std::uint8_t { Number, String, None };

  static SortKey of(double number) { return {Type::Number, number, {}}; }
  static SortKey of(std::string_view text) { return {Type::String, 0, text}; }
  auto operator<=>(const SortKey&) const = default;

  Type type = Type::None;
  double number = 0;  // finite, never -0
  std::string_view text;
};

// An exclusive end of a range. With neither field it excludes nothing.
struct Bound {
  SortKey sort_key;
  std::string_view key;  // empty: none
};

// One complete item, borrowed. For a queue item, `key` is its id and `sort_key` its priority.
struct ItemView {
  std::string_view key;
  std::string_view value;
  SortKey sort_key;
  std::uint64_t etag = 0;
  Millis deadline = 0;
  std::uint32_t deliveries = 0;
  bool hidden = false;
};

}  // namespace mayfly::core
