#pragma once

#include <cstdint>

#include "core/item.h"

namespace mayfly::core {

// Where a key is or would go, until the structure next changes. The item may have expired.
template <class Slot>
struct Found {
  bool lives_at(Millis now) const { return stamp.lives_at(now); }

  std::uint64_t hash = 0;
  Slot* slot = nullptr;
  Item* item = nullptr;
  Stamp stamp = Stamp::dead();
};

}  // namespace mayfly::core
