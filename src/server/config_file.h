#pragma once

#include <string>

#include "server/settings.h"

namespace mayfly::server {

// The keys of a TOML file, with each value as a flag would give it.
Expected<Given> read_config_file(const std::string& path);

}  // namespace mayfly::server
