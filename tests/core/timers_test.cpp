#include "core/timers.h"

#include <algorithm>
#include <array>

#include "core/support.h"

namespace mayfly::core {
namespace {

TEST_F(CoreTest, TimersKnowWhichIsDueFirst) {
  std::array<Timer, 100> all;
  Timers<Timer> timers;
  for (int step = 0; step < 5000; ++step) {
    Timer& timer = step % 3 == 0 && timers.due() != kNever ? timers[0] : all[below(all.size())];
    timers.set(timer, below(4) == 0 ? kNever : static_cast<Millis>(below(500)));
    ASSERT_EQ(timers.due(), std::ranges::min_element(all, {}, &Timer::due)->due());
  }
}

}  // namespace
}  // namespace mayfly::core
