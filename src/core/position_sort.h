#pragma once

#include <functional>

#include "core/key_index.h"

namespace mayfly::core {

// Gives `take` all the items in the order of their positions, each already in the cache.
void sort_by_position(const KeyIndex& items, const std::function<void(Item*)>& take);

}  // namespace mayfly::core
