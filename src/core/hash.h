#pragma once

#include <cstdint>
#include <string_view>

namespace mayfly::core {

// Part of the stored format: a hash map's cursors follow this order.
std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed);

// Spreads the bits of a number that is not already a hash. No two numbers give the same result.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace mayfly::core
