#pragma once

#include <string_view>

namespace mayfly {

bool is_utf8(std::string_view text);

}  // namespace mayfly
