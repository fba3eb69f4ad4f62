#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// What this process may use of its machine.
namespace mayfly::server {

// The least of physical memory, the limits of its control groups, and its own resource limits.
// `root` is where /proc and /sys are.
std::int64_t usable_memory(const std::string& root = "");

std::size_t usable_cores();

// Raises the limit on open files as far as it goes, and gives it.
std::size_t raise_file_limit();

}  // namespace mayfly::server
