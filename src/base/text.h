#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace mayfly {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool has_control_character(std::string_view text);

inline bool is_ascii(std::string_view text) {
  std::uint64_t all_bits = 0;
  if (text.size() < sizeof all_bits) {
    for (const char byte : text) all_bits |= static_cast<unsigned char>(byte);
  } else {
    // The last word may overlap the one before it.
    std::memcpy(&all_bits, text.end() - sizeof all_bits, sizeof all_bits);
    for (std::uint64_t word = 0; text.size() > sizeof word; text.remove_prefix(sizeof word)) {
      std::memcpy(&word, text.data(), sizeof word);
      all_bits |= word;
    }
  }
  return (all_bits & 0x8080'8080'8080'8080) == 0;
}

// Code points in `text`, or nothing if it is not valid UTF-8.
std::optional<std::size_t> count_characters(std::string_view text);

// Users' text made safe for a one-line message: quoted, escaped, valid UTF-8 and cut short.
std::string quoted_for_message(std::string_view text);

constexpr bool equals_ignoring_case(std::string_view text, std::string_view other) {
  if (text.size() != other.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == other[i]) continue;
    const int lower = text[i] | 0x20;
    if (lower != (other[i] | 0x20) || lower < 'a' || lower > 'z') return false;
  }
  return true;
}

// Decimal digits and nothing else.
std::optional<std::uint64_t> read_unsigned(std::string_view text);

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

}  // namespace mayfly
