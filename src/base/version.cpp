#include "base/version.h"

namespace mayfly {

std::string_view version() { return MAYFLY_VERSION; }

}  // namespace mayfly
