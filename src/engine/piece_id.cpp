#include "engine/piece_id.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mayfly::engine {

std::uint8_t piece_of(std::string_view key, unsigned pieces) {
  return static_cast<std::uint8_t>(((XXH3_64bits(key.data(), key.size()) >> 32) * pieces) >> 32);
}

}  // namespace mayfly::engine
