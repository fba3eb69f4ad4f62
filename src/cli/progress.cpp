#include "cli/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace mayfly::cli {
namespace {

constexpr std::size_t kBarWidth = 30;
constexpr std::chrono::milliseconds kBetweenDraws{100};
constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress(std::string action)
    : action_(std::move(action)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::show(std::int64_t items, std::int64_t done, std::int64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + kBetweenDraws;
  drawn_ = true;

  std::string bar;
  if (total > 0) {
    const auto percent = static_cast<std::size_t>(std::min(done, total) * 100 / total);
    bar = fmt::format(" [{:<{}}] {:3}%", std::string(percent * kBarWidth / 100, '#'), kBarWidth,
                      percent);
  }
  fmt::print(stderr, "{}{}{} {} items", kClearLine, action_, bar, items);
}

}  // namespace mayfly::cli
