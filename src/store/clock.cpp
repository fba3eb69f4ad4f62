#include "store/clock.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

namespace mayfly::store {
namespace {

// Smaller differences are ignored, so that a deadline reads the same every time.
constexpr Millis kSmallestStep = 250;

class SystemTime final : public TimeSource {
 public:
  Millis wall() const override { return read(CLOCK_REALTIME); }
  // Unlike CLOCK_MONOTONIC, this one goes on while the machine is suspended.
  Millis monotonic() const override { return read(CLOCK_BOOTTIME); }

 private:
  static Millis read(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * kSecond + time.tv_nsec / 1'000'000;
  }
};

}  // namespace

const TimeSource& system_time() {
  static const SystemTime time;
  return time;
}

StoreClock::StoreClock(const TimeSource& source) : source_(source) { resume(0, 0); }

void StoreClock::resume(Millis last, Millis skew) {
  const Millis monotonic = source_.monotonic();
  origin_ = std::max(last, source_.wall() - skew) - monotonic;
  skew_ = skew;
  look_for_step(now());
}

void StoreClock::look_for_step(Millis time) const {
  const Millis wall = source_.wall();
  // A thread that was held up between the readings would take the delay for a step.
  if (now() - time > 1) return;
  if (std::abs(wall - time - skew_) >= kSmallestStep) skew_ = wall - time;
  checked_.store(time, std::memory_order_relaxed);
}

}  // namespace mayfly::store
