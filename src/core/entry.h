#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/time.h"
#include "core/heap.h"

namespace mayfly::core {

// The latest deadline that can be stored, in the year 2248. It never comes.
inline constexpr Millis kLastDeadline = (Millis{1} << 43) - 1;

// An address or a time in six bytes.
template <class T>
class [[gnu::packed]] Packed {
 public:
  Packed() = default;
  Packed(T value) {
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    low_ = static_cast<std::uint32_t>(bits);
    high_ = static_cast<std::uint16_t>(bits >> 32);
  }
  T get() const { return __builtin_bit_cast(T, std::uint64_t{high_} << 32 | low_); }

 private:
  std::uint32_t low_;
  std::uint16_t high_;
};

// Items and their quota bytes.
struct Tally {
  bool operator==(const Tally&) const = default;
  Tally operator-(const Tally& other) const { return {items - other.items, bytes - other.bytes}; }
  Tally& operator+=(const Tally& other) {
    items += other.items;
    bytes += other.bytes;
    return *this;
  }

  std::int64_t items = 0;
  std::int64_t bytes = 0;
};

// An item's deadline and quota bytes. Indexes keep it beside the pointer, so that expired items can
// be counted out without being touched. One that has been counted out is dead.
class [[gnu::packed]] Stamp {
 public:
  static constexpr unsigned kWeightBits = 21;
  static constexpr std::uint64_t kMaxWeight = (std::uint64_t{1} << kWeightBits) - 1;

  Stamp() = default;
  // `deadline` is from 1 to kLastDeadline.
  Stamp(Millis deadline, std::size_t weight)
      : bits_(static_cast<std::uint64_t>(deadline) << kWeightBits | weight) {}
  static Stamp dead() { return {0, 0}; }

  Millis deadline() const { return static_cast<Millis>(bits_ >> kWeightBits); }
  std::size_t weight() const { return bits_ & kMaxWeight; }
  bool is_dead() const { return bits_ == 0; }
  bool lives_at(Millis now) const { return deadline() > now; }
  Tally tally() const {
    // Any deadline but 0 carries. A comparison here is compiled to a branch in settle_entries().
    return {(deadline() + kLastDeadline) / (kLastDeadline + 1),
            static_cast<std::int64_t>(weight())};
  }

  // In the order of deadlines.
  std::uint64_t bits() const { return bits_; }
  static Stamp of_bits(std::uint64_t bits) { return __builtin_bit_cast(Stamp, bits); }

 private:
  std::uint64_t bits_;
};

// What an index with exact expiry keeps for each item.
struct [[gnu::packed]] Entry {
  Item* get() const { return item.get(); }

  Stamp stamp;
  Packed<Item*> item;
};

// What settling a block of entries found.
struct Lapse {
  Tally lost;
  Millis earliest = kLastDeadline;  // among those that live on
};

// Makes dead the entries whose deadline has come. It has no branch, since those that expire and
// those that stay are often evenly mixed.
inline Lapse settle_entries(std::span<Entry> entries, Millis now) {
  const std::uint64_t last_expired =
      Stamp(std::min(now, kLastDeadline - 1), Stamp::kMaxWeight).bits();
  std::uint64_t before_earliest = UINT64_MAX - 1;
  Tally lost;
  for (Entry& entry : entries) {
    const std::uint64_t bits = entry.stamp.bits();
    const std::uint64_t kept = bits & (0 - static_cast<std::uint64_t>(bits > last_expired));
    lost += Stamp::of_bits(bits ^ kept).tally();
    // A dead stamp wraps around to the largest number.
    before_earliest = std::min(before_earliest, kept - 1);
    entry.stamp = Stamp::of_bits(kept);
  }
  return {lost, Stamp::of_bits(before_earliest + 1).deadline()};
}

}  // namespace mayfly::core
