#include "observe/loop.h"

#include <algorithm>

namespace mayfly::observe {

Millis Loop::resume() {
  if (paused_.empty()) return kNever;
  const auto first = std::ranges::min_element(paused_, {}, &Paused::until);
  if (first->until > clock_.now()) return first->until;

  const std::coroutine_handle<> job = first->job;
  paused_.erase(first);
  resuming_ = true;
  job.resume();
  resuming_ = false;
  return paused_.empty() ? kNever : std::ranges::min(paused_, {}, &Paused::until).until;
}

void Loop::stop() {
  stopping_ = true;
  for (const Paused& paused : std::exchange(paused_, {})) paused.job.resume();
}

}  // namespace mayfly::observe
