#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/item_view.h"

namespace mayfly::core {

// The longest key, id or string sort key that an item can hold.
inline constexpr std::size_t kMaxKeyBytes = 1023;

// A place in a sorted map or a queue, as bytes that compare in the structure's order:
//
//   numeric sort key   00, the number in 8 ordered bytes, key
//   string sort key    01, the text with 00 written as 00 FF, 00 01, key
//   no sort key        02, key
//   queue item         the inverted priority in 8 bytes, the sequence in 8 bytes, id
class Position {
 public:
  // Not `= default`, under which value initialisation would clear kilobytes.
  Position() {}
  Position(const SortKey& sort_key, std::string_view key) { assign(sort_key, key); }
  Position(double priority, std::uint64_t sequence, std::string_view id);

  void assign(const SortKey& sort_key, std::string_view key);
  // The least position that an exclusive lower bound lets through.
  void assign_after(const Bound& lower);

  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::size_t size_ = 0;
  std::array<char, 3 * kMaxKeyBytes + 4> bytes_;
};

inline std::uint64_t load_big_endian(const char* at) {
  std::uint64_t bits;
  __builtin_memcpy(&bits, at, sizeof bits);
  return __builtin_bswap64(bits);
}

inline char* put_big_endian(char* at, std::uint64_t bits) {
  bits = __builtin_bswap64(bits);
  __builtin_memcpy(at, &bits, sizeof bits);
  return at + sizeof bits;
}

// Up to 8 bytes from `skip` on, padded with zeros, as a number that compares like them.
inline std::uint64_t slice_of(std::string_view position, std::size_t skip) {
  if (position.size() >= skip + 8) return load_big_endian(position.data() + skip);
  if (position.size() <= skip) return 0;
  const std::size_t missing = 8 * (skip + 8 - position.size());
  if (position.size() >= 8)
    return load_big_endian(position.data() + position.size() - 8) << missing;
  std::uint64_t slice = 0;
  for (const char byte : position.substr(skip))
    slice = slice << 8 | static_cast<std::uint8_t>(byte);
  return slice << missing;
}

inline std::size_t common_prefix(std::string_view one, std::string_view other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

// Doubles as unsigned numbers in the same order, and back.
inline std::uint64_t ordered_bits(double number) {
  const auto bits = __builtin_bit_cast(std::int64_t, number);
  return static_cast<std::uint64_t>(bits ^ ((bits >> 63) | INT64_MIN));
}

inline double number_of(std::uint64_t ordered) {
  const auto bits = static_cast<std::int64_t>(ordered);
  return __builtin_bit_cast(double, bits ^ ((~bits >> 63) | INT64_MIN));
}

}  // namespace mayfly::core
