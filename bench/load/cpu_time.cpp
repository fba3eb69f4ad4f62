#include "cpu_time.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace mayfly::bench {
namespace {

std::vector<pid_t> children_of(pid_t pid) {
  const std::string id = std::to_string(pid);
  std::ifstream list("/proc/" + id + "/task/" + id + "/children");
  std::vector<pid_t> children;
  for (pid_t child = 0; list >> child;) children.push_back(child);
  return children;
}

double time_of_ended_children(pid_t pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), line);
  // cutime and cstime are fields 16 and 17; field 2 is a name in brackets.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 16; ++field) fields >> skipped;
  double user = 0;
  double system = 0;
  fields >> user >> system;
  return (user + system) * 1e6 / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

double own_cpu_time(pid_t pid) {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) != 0) return 0;
  return static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
}

double cpu_time(std::span<const pid_t> pids) {
  double total = 0;
  for (const pid_t pid : pids) {
    total += own_cpu_time(pid) + time_of_ended_children(pid) + cpu_time(children_of(pid));
  }
  return total;
}

double settled_cpu_time(std::span<const pid_t> pids) {
  constexpr std::chrono::microseconds kPause{10'000};
  constexpr int kMostPauses = 1000;
  double used = cpu_time(pids);
  for (int pauses = 0; pauses < kMostPauses; ++pauses) {
    std::this_thread::sleep_for(kPause);
    const double before = std::exchange(used, cpu_time(pids));
    const auto has_children = [](pid_t pid) { return !children_of(pid).empty(); };
    if (used - before < kPause.count() / 20.0 && std::ranges::none_of(pids, has_children)) break;
  }
  return used;
}

}  // namespace mayfly::bench
