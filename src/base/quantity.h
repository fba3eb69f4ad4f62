#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

// Amounts as people type them: a number, perhaps with a fraction, and a unit in any letter case.
namespace mayfly {

// `512`, `64KB`, `1.5 GiB`, `2g`. Every unit is binary.
std::optional<std::int64_t> read_size(std::string_view text);

// `250ms`, `30s`, `15m`, `12h`, `90d`, `2w`. A bare number is seconds.
std::optional<Millis> read_duration(std::string_view text);

}  // namespace mayfly
