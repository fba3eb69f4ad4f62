#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>

#include "core/hash.h"
#include "engine/operation.h"

namespace mayfly::engine {

// Numbers that never come back: etags, which also order a queue and name its items, and receipts.
//
// An etag is above every one that was issued or replayed here. It is also above the time, counted
// in 2^-20 ms, which passes faster than etags are issued, so that it exceeds those that a crash or
// a failover lost. A random lead over the time, new in each epoch, covers a clock that was set
// back.
class Serials {
 public:
  // Leaves room to count on from any floor.
  static constexpr std::uint64_t kMostReplayed = UINT64_MAX - (UINT64_MAX >> 2);

  explicit Serials(std::uint64_t seed) : receipt_{.epoch = seed} {}

  void renew(Millis now) {
    receipt_.epoch = core::mix(core::mix(receipt_.epoch + last_) + static_cast<std::uint64_t>(now));
    lead_ = core::mix(receipt_.epoch + 1) >> 32;
    last_ += lead_;
  }

  std::uint64_t next_etag(Millis now) {
    return last_ = std::max(last_, (static_cast<std::uint64_t>(now) << 20) + lead_) + 1;
  }

  // An id for a queue item that piece_of() places in the piece of `add`.
  using IdRoom = std::array<char, 16>;
  std::string_view next_id(const Operation& add, Millis now, IdRoom& room) {
    for (;;) {
      const std::string_view id(room.data(),
                                std::to_chars(room.begin(), room.end(), next_etag(now), 16).ptr);
      const bool is_sharded = add.shards > 1 && add.piece.index < add.shards;
      if (!is_sharded || piece_of(id, add.shards) == add.piece.index) return id;
    }
  }

  Receipt next_receipt() {
    ++receipt_.serial;
    return receipt_;
  }

  std::uint64_t floor() const { return last_; }
  void raise_floor(std::uint64_t etag) { last_ = std::max(last_, etag); }

 private:
  std::uint64_t last_ = 0;
  std::uint64_t lead_ = 0;
  Receipt receipt_;
};

}  // namespace mayfly::engine
