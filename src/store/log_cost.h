#pragma once

#include <cstdint>

#include "engine/operation.h"

namespace mayfly::store {

// The fixed fields of an effect and of a ONCE record.
inline constexpr std::uint64_t kEffectFields = 256;
// 128 characters of UTF-8.
inline constexpr std::uint64_t kLongestId = 512;

// A queue read under a token logs its reply, values and all.
inline std::uint64_t read_cost(const engine::Operation& read, std::uint64_t value_bytes) {
  return read.piece.name.size() + (read.count + 1) * (kEffectFields + 2 * kLongestId) +
         (read.once ? value_bytes : 0);
}

// The most that an operation can add to the log. Zero for one that changes nothing.
inline std::uint64_t log_cost(const engine::Operation& op) {
  using engine::Verb;
  const std::uint64_t effect = kEffectFields + op.piece.name.size();
  switch (op.verb) {
    case Verb::Set:
    case Verb::CompareSet:
    case Verb::Increment:
    case Verb::Add:
    case Verb::Delete:
    case Verb::Touch:
    case Verb::Cancel:
    case Verb::Shard:
    case Verb::Flush:
      return 2 * (effect + op.key.size()) + op.value.size() + op.sort_key.text.size();
    case Verb::Clear:
      return (op.all ? engine::kHashMapPieces + 1 : 2) * effect;
    case Verb::MultiCompareSet: {
      std::uint64_t bytes = effect;
      for (const engine::Step& step : op.steps) {
        bytes += effect + step.key.size() + step.value.size() + step.sort_key.text.size();
      }
      return bytes;
    }
    case Verb::Read:
      return read_cost(op, op.count * static_cast<std::uint64_t>(op.limits->value_bytes));
    case Verb::Remove:
    case Verb::Release:
    case Verb::Extend:
      return effect + engine::kMaxItemsPerCall * (16 + kLongestId);
    default:
      return 0;
  }
}

// Whether an operation may use the last of the log's space, because it makes room.
inline bool removes(const engine::Operation& op) {
  using engine::Verb;
  return op.verb == Verb::Delete || op.verb == Verb::Remove || op.verb == Verb::Cancel ||
         op.verb == Verb::Clear || op.verb == Verb::Flush;
}

}  // namespace mayfly::store
