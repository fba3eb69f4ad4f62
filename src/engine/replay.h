#pragma once

#include <string_view>

#include "base/status.h"
#include "engine/workspace.h"

namespace mayfly::engine {

// Applies effects, up to the first that is malformed.
Expected<> replay(Workspace& space, std::string_view effects);

}  // namespace mayfly::engine
