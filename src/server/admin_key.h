#pragma once

#include <string>

#include "base/status.h"

namespace mayfly::server {

// The key in a file, without the white space that an editor may have put around it.
Expected<std::string> read_key_file(const std::string& path);

// Replaces the file in one step, durably, with mode 0600.
Expected<> write_key_file(const std::string& path, const std::string& secret);

// The key in the file, which is made first if there is none.
Expected<std::string> read_or_make_admin_key(const std::string& path);

}  // namespace mayfly::server
