#pragma once

#include <cstdint>
#include <limits>

namespace mayfly {

// A length of time, or a point in time counted from the Unix epoch.
using Millis = std::int64_t;

inline constexpr Millis kSecond = 1000;
inline constexpr Millis kMinute = 60 * kSecond;
inline constexpr Millis kHour = 60 * kMinute;
inline constexpr Millis kDay = 24 * kHour;
inline constexpr Millis kNever = std::numeric_limits<Millis>::max();

// Store time. It never goes back, and any thread may read it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Millis now() const = 0;
  // Add this to a store time to get Unix time. Zero unless the wall clock has been stepped.
  virtual Millis skew() const { return 0; }
};

}  // namespace mayfly
