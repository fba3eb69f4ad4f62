#pragma once

#include <span>

#include "engine/result.h"

namespace mayfly::cluster {

// What one engine would have given for a verb on a whole scope, from what each primary gave.
engine::OwnedResult merge_over_nodes(const engine::Operation& op,
                                     std::span<const engine::OwnedResult> results);

}  // namespace mayfly::cluster
