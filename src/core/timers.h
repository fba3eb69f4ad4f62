#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/time.h"
#include "core/entry.h"

namespace mayfly::core {

// The base of something that waits in Timers.
class Timer {
 public:
  Millis due() const { return due_; }

 private:
  friend class TimerHeap;

  Millis due_ = kNever;  // kNever: it does not wait
  std::uint32_t place_ = 0;
};

// A binary heap whose members know their place in it.
class TimerHeap {
 public:
  Millis due() const { return heap_.empty() ? kNever : at(0).due_; }

  // Adds, moves or, with kNever, removes.
  void set(Timer& timer, Millis due);

 protected:
  Timer& at(std::size_t place) const { return *heap_[place].get(); }

 private:
  void sift(Timer& timer, std::size_t place);

  std::vector<Packed<Timer*>> heap_;
};

template <class T>
class Timers : public TimerHeap {
 public:
  // Place 0 is due first, and the rest are in no order.
  T& operator[](std::size_t place) const { return static_cast<T&>(at(place)); }
};

}  // namespace mayfly::core
