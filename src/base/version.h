#pragma once

#include <string_view>

namespace mayfly {

std::string_view version();

}  // namespace mayfly
