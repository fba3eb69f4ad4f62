#pragma once

#include <atomic>

#include "base/time.h"

namespace mayfly::store {

// The machine's two clocks. Any thread may read them.
class TimeSource {
 public:
  virtual ~TimeSource() = default;
  virtual Millis wall() const = 0;
  virtual Millis monotonic() const = 0;
};
const TimeSource& system_time();

// Store time: it starts from the wall clock and then advances by the monotonic one alone.
class StoreClock final : public Clock {
 public:
  explicit StoreClock(const TimeSource& source = system_time());

  // Carries on from an earlier run that had reached `last` with `skew`, by the wall time that has
  // passed since, if any. Call it before the clock is shared.
  void resume(Millis last, Millis skew);

  Millis now() const override { return origin_ + source_.monotonic(); }
  Millis skew() const override { return skew_at(now()); }

  // skew() for a caller that has just read now(). Looks at the wall clock once a millisecond.
  Millis skew_at(Millis time) const {
    if (time != checked_.load(std::memory_order_relaxed)) look_for_step(time);
    return skew_.load(std::memory_order_relaxed);
  }

 private:
  void look_for_step(Millis time) const;

  const TimeSource& source_;
  Millis origin_ = 0;
  mutable std::atomic<Millis> skew_ = 0;
  mutable std::atomic<Millis> checked_ = 0;
};

}  // namespace mayfly::store
