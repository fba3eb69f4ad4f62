#include "server/machine.h"

#include <sys/resource.h>
#include <uv.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace mayfly::server {
namespace {

// A group is also bound by each one above it. A file that is missing or says "max" sets no limit.
// libuv's own function knows only the top group of version 1.
void lower_to_group_limits(const std::string& root, std::uint64_t& bytes) {
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    for (const auto& part : std::filesystem::path(line.substr(line.find('/')))) {
      folder /= part.relative_path();
      std::ifstream file(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
    }
  }
}

}  // namespace

std::int64_t usable_memory(const std::string& root) {
  std::uint64_t bytes = uv_get_total_memory();
  lower_to_group_limits(root, bytes);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
  }
  return static_cast<std::int64_t>(bytes);
}

std::size_t usable_cores() { return uv_available_parallelism(); }

std::size_t raise_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

}  // namespace mayfly::server
