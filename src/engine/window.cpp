#include "engine/window.h"

#include <algorithm>
#include <numeric>

namespace mayfly::engine {
namespace {

// A window with no more steps than this is exact to the millisecond, whatever its grain.
constexpr std::size_t kExactSteps = 128;
constexpr Millis kBusyGrain = 100;

constexpr std::size_t kCoarseCounters = 1 << 16;
constexpr Millis kPeriod = 10 * kSecond;
constexpr std::size_t kPeriods = kMinute / kPeriod + 1;

}  // namespace

void Window::forget(Millis now) {
  if (ends() <= now) {
    *this = {};
    return;
  }
  for (; steps_[first_].time <= now - kMinute; ++first_) forgotten_ = steps_[first_].total;
  if (first_ <= steps_.size() / 2) return;
  steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(first_));
  first_ = 0;
}

void Window::charge(Millis now, std::int64_t units, Millis grain) {
  if (!steps_.empty() && steps_.back().time >= now) {
    steps_.back().total += units;
    return;
  }
  const std::int64_t recent = used(now);
  const Step step{now, forgotten_ + recent + units};
  if (steps_.size() - first_ >= kExactSteps && steps_.back().time / grain == now / grain) {
    steps_.back() = step;
  } else {
    steps_.push_back(step);
  }
}

Millis Window::wait(Millis now, std::int64_t limit) const {
  const auto enough = std::partition_point(
      steps_.begin() + static_cast<std::ptrdiff_t>(first_), steps_.end(),
      [&](const Step& step) { return steps_.back().total - step.total >= limit; });
  return enough == steps_.end() ? kMinute : enough->time + kMinute - now;
}

struct WindowTable::Exact {
  std::uint64_t id;
  // Until then the coarse counter may hold what this id was charged before it had a window.
  Millis shares_until;
  Window window;
};

// Units by period, the newest first.
struct alignas(32) WindowTable::Coarse {
  std::int64_t used(Millis now) {
    const auto current = static_cast<std::uint32_t>(now / kPeriod);
    if (current > period) {
      const auto passed = std::min<std::ptrdiff_t>(current - period, kPeriods);
      std::shift_right(units.begin(), units.end(), passed);
      std::fill_n(units.begin(), passed, 0);
      period = current;
    }
    return std::accumulate(units.begin(), units.end(), std::int64_t{0});
  }

  Millis wait(Millis now, std::int64_t limit) const {
    std::int64_t kept = 0;
    Millis ends = (Millis{period} + 1) * kPeriod + kMinute;
    for (const std::uint32_t charged : units) {
      kept += charged;
      if (kept >= limit) return ends - now;
      ends -= kPeriod;
    }
    return 0;
  }

  std::uint32_t period = 0;
  std::array<std::uint32_t, kPeriods> units{};
};

std::int64_t WindowTable::Gauge::used(Millis now) const {
  return (exact_ != nullptr ? exact_->window.used(now) : 0) +
         (coarse_ != nullptr ? coarse_->used(now) : 0);
}

Millis WindowTable::Gauge::wait(Millis now, std::int64_t limit) const {
  const std::int64_t shared = coarse_ != nullptr ? coarse_->used(now) : 0;
  const std::int64_t own = exact_ != nullptr ? exact_->window.used(now) : 0;
  if (own > 0 && shared < limit) return exact_->window.wait(now, limit - shared);
  return shared > 0 ? coarse_->wait(now, std::max<std::int64_t>(limit - own, 1)) : kMinute;
}

void WindowTable::Gauge::charge(Millis now, std::int64_t units) const {
  if (exact_ != nullptr) return exact_->window.charge(now, units, kBusyGrain);
  coarse_->used(now);
  std::uint32_t& newest = coarse_->units.front();
  newest = static_cast<std::uint32_t>(std::min<std::int64_t>(newest + units, UINT32_MAX));
}

WindowTable::WindowTable() = default;
WindowTable::~WindowTable() = default;

WindowTable::Coarse& WindowTable::coarse_of(std::uint64_t id) const {
  return coarse_[(id >> 32) % kCoarseCounters];
}

WindowTable::Gauge WindowTable::open(std::uint64_t id, Millis now) {
  Gauge gauge;
  if (const auto found = index_.find(id); found != index_.end()) {
    gauge.exact_ = found->second;
  } else if (to_check_.size() < kMostExact) {
    const bool shares = coarse_ != nullptr && coarse_of(id).used(now) > 0;
    auto exact = std::make_unique<Exact>(id, shares ? now + kMinute : 0);
    gauge.exact_ = exact.get();
    index_.emplace(id, exact.get());
    to_check_.emplace_back(now + kMinute, std::move(exact));
  } else {
    if (coarse_ == nullptr) coarse_ = std::make_unique<Coarse[]>(kCoarseCounters);
    coarse_ends_ = now + kMinute + kPeriod;
  }
  if (coarse_ != nullptr && (gauge.exact_ == nullptr || gauge.exact_->shares_until > now)) {
    gauge.coarse_ = &coarse_of(id);
  }
  return gauge;
}

void WindowTable::prefetch(std::uint64_t id) const {
  if (coarse_ != nullptr) core::prefetch(&coarse_of(id));
}

void WindowTable::sweep(Millis now, core::Budget& budget) {
  if (coarse_ends_ <= now) {
    coarse_.reset();
    coarse_ends_ = kNever;
  }
  for (; budget > 0 && !to_check_.empty() && to_check_.front().first <= now; budget -= 2) {
    std::unique_ptr<Exact> exact = std::move(to_check_.front().second);
    to_check_.pop_front();
    if (exact->window.used(now) > 0 || exact->shares_until > now) {
      to_check_.emplace_back(now + kMinute, std::move(exact));
      continue;
    }
    index_.erase(exact->id);
  }
}

Millis WindowTable::next_sweep() const {
  return std::min(coarse_ends_, to_check_.empty() ? kNever : to_check_.front().first);
}

}  // namespace mayfly::engine
