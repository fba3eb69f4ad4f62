#pragma once

#include <string>

#include "base/status.h"

namespace mayfly::server {

// A UTF-8 file that a person may have edited, without its byte order mark. At most 1 MiB.
Expected<std::string> read_small_file(const std::string& path);

}  // namespace mayfly::server
