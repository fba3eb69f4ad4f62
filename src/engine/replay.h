#pragma once

#include <string_view>

#include "base/status.h"
#include "engine/workspace.h"

namespace mayfly::engine {

enum class Ordering : bool { AtOnce, Postponed };

// Applies effects, up to the first that is malformed.
Expected<> replay(Workspace& space, std::string_view effects, Ordering ordering);

// Sorts the sorted maps whose order was postponed.
void restore_order(Workspace& space);

}  // namespace mayfly::engine
