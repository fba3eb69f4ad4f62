#pragma once

#include <cstdint>
#include <string>

#include "observe/structure.h"

// Figures and names as they stand in sentences.
namespace mayfly::observe {

std::string count_text(std::int64_t count);                     // 12,500
std::string bytes_text(std::int64_t bytes);                     // 1.5 MB
std::string share_text(std::int64_t part, std::int64_t whole);  // 25%
std::string describe(const Structure& structure);               // queue 'lobby'

}  // namespace mayfly::observe
