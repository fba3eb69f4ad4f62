#pragma once

#include <span>
#include <string_view>

#include "resp/writer.h"

namespace mayfly::api {

// Answers COMMAND from the command table. False, with nothing written, if the arguments are wrong.
bool describe_commands(resp::Writer out, std::span<const std::string_view> arguments);

}  // namespace mayfly::api
