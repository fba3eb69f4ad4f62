#pragma once

#include <atomic>
#include <mutex>

namespace mayfly::store {

// A mutex that a thread cannot keep by taking it again and again, as a snapshot or the reclaiming
// of a million items would: whoever has gone to sleep for it is next.
class FairLock {
 public:
  void lock() {
    // Most holds are shorter than a sleep and a wake-up.
    for (int attempt = 0; attempt < kSpins; ++attempt) {
      if (sleepers_.load(std::memory_order_relaxed) == 0 && held_.try_lock()) return;
    }
    ++sleepers_;
    const std::lock_guard in_line(turnstile_);
    held_.lock();
    --sleepers_;
  }

  void unlock() { held_.unlock(); }

 private:
  static constexpr int kSpins = 2000;

  std::mutex held_;
  std::mutex turnstile_;
  std::atomic<int> sleepers_ = 0;
};

}  // namespace mayfly::store
