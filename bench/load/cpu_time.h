#pragma once

#include <sys/types.h>

#include <span>

namespace mayfly::bench {

// Microseconds of CPU that a process's threads have used. Cheap, but up to a scheduler's tick
// behind while they run.
double own_cpu_time(pid_t pid);

// Microseconds of CPU that these processes have used, with all their threads and children. Exact
// while they are idle, except that the kernel rounds the time of ended children to 10 ms.
double cpu_time(std::span<const pid_t> pids);

// The same, once they have finished what they were left with, such as rewriting a log.
double settled_cpu_time(std::span<const pid_t> pids);

}  // namespace mayfly::bench
