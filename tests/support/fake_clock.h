#pragma once

#include <atomic>

#include "base/time.h"

namespace mayfly::testing {

class FakeClock : public Clock {
 public:
  static constexpr Millis kStart = 1'800'000'000'000;

  Millis now() const override { return now_; }
  void advance(Millis by) { now_ += by; }

 private:
  std::atomic<Millis> now_ = kStart;
};

}  // namespace mayfly::testing
