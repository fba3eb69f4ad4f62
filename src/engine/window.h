#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "base/time.h"
#include "core/heap.h"

namespace mayfly::engine {

// The units charged in the last minute.
class Window {
 public:
  std::int64_t used(Millis now) {
    if (!steps_.empty() && steps_[first_].time <= now - kMinute) forget(now);
    return steps_.empty() ? 0 : steps_.back().total - forgotten_;
  }

  // In a busy window, charges in the same `grain` milliseconds all count until the last one ends.
  void charge(Millis now, std::int64_t units, Millis grain = 1);
  // How long until used() is under `limit`. Call used() first.
  Millis wait(Millis now, std::int64_t limit) const;
  // When it will be empty, or kNever if used() has seen that it is.
  Millis ends() const { return steps_.empty() ? kNever : steps_.back().time + kMinute; }

 private:
  struct Step {
    Millis time;
    std::int64_t total;  // of this charge and all before it
  };

  void forget(Millis now);

  std::vector<Step> steps_;
  std::size_t first_ = 0;
  std::int64_t forgotten_ = 0;
};

// A window for each of any number of ids, in bounded memory. The first kMostExact ids in use have
// one of their own. The rest share coarse counters, which can only overstate.
class WindowTable {
  struct Exact;
  struct Coarse;

 public:
  static constexpr std::size_t kMostExact = 16384;

  // One id's window, good until sweep().
  class Gauge {
   public:
    explicit operator bool() const { return exact_ != nullptr || coarse_ != nullptr; }
    std::int64_t used(Millis now) const;
    Millis wait(Millis now, std::int64_t limit) const;
    void charge(Millis now, std::int64_t units) const;

   private:
    friend WindowTable;

    Exact* exact_ = nullptr;
    Coarse* coarse_ = nullptr;
  };

  WindowTable();
  ~WindowTable();

  // `id` is a hash.
  Gauge open(std::uint64_t id, Millis now);
  void prefetch(std::uint64_t id) const;

  // Frees what has been idle for a minute.
  void sweep(Millis now, core::Budget& budget);
  Millis next_sweep() const;

 private:
  Coarse& coarse_of(std::uint64_t id) const;

  boost::unordered_flat_map<std::uint64_t, Exact*> index_;
  std::deque<std::pair<Millis, std::unique_ptr<Exact>>> to_check_;
  std::unique_ptr<Coarse[]> coarse_;
  Millis coarse_ends_ = kNever;
};

}  // namespace mayfly::engine
