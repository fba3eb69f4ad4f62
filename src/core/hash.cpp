#include "core/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mayfly::core {

std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed) {
  // Seed 0 would repeat the hash that chose the piece, on whose top bits all its keys agree.
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed | std::uint64_t{1} << 63);
}

}  // namespace mayfly::core
