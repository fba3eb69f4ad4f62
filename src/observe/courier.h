#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/status.h"
#include "observe/notice.h"

namespace mayfly::observe {

// Sends emails and webhooks side by side on a thread of its own, so that a receiver that hangs
// holds up neither requests nor other receivers. Any thread may call it.
class Courier {
 public:
  static constexpr Millis kTimeout = 10 * kSecond;
  static constexpr std::size_t kMostUnderWay = 64;

  Courier();
  // Abandons what is under way.
  ~Courier();

  // One try. Its outcome comes within kTimeout, and at once if too many are under way.
  std::future<Expected<>> send(const Parcel& parcel);

 private:
  class Transfer;

  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::vector<std::unique_ptr<Transfer>> waiting_;
  std::size_t under_way_ = 0;
  void* multi_ = nullptr;  // made with the thread, for the first parcel
  std::jthread thread_;
};

inline bool is_ready(const std::future<Expected<>>& outcome) {
  return outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace mayfly::observe
