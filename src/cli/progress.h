#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace mayfly::cli {

// A progress bar on stderr, if that is a terminal. It is wiped when destroyed.
class Progress {
 public:
  explicit Progress(std::string action);
  Progress(const Progress&) = delete;
  ~Progress();

  // With no `total` there is no bar, only the count.
  void show(std::int64_t items, std::int64_t done, std::int64_t total);

 private:
  std::string action_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace mayfly::cli
