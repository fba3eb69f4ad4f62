#include "engine/piece_id.h"

#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace mayfly::engine {

std::uint8_t piece_of(std::string_view key, unsigned pieces) {
  return static_cast<std::uint8_t>(((XXH3_64bits(key.data(), key.size()) >> 32) * pieces) >> 32);
}

std::optional<Scope> scope_named(std::string_view name) {
  for (const Scope scope : {Scope::Live, Scope::Test}) {
    if (equals_ignoring_case(name, name_of(scope))) return scope;
  }
  return std::nullopt;
}

}  // namespace mayfly::engine
