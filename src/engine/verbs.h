#pragma once

#include "engine/operation.h"

namespace mayfly::engine {

struct VerbTraits {
  bool writes = false;        // ONCE remembers it
  bool stores = false;        // it can make the store larger
  bool removes = false;       // it is throttled last when ONCE records are over their budget
  bool housekeeping = false;  // it costs nothing, and is neither throttled nor redirected
};

constexpr VerbTraits traits_of(Verb verb) {
  switch (verb) {
    case Verb::Set:
    case Verb::CompareSet:
    case Verb::Increment:
    case Verb::MultiCompareSet:
    case Verb::Add:
      return {.writes = true, .stores = true};
    case Verb::Touch:
    case Verb::Read:
    case Verb::Extend:
      return {.writes = true};
    case Verb::Delete:
    case Verb::Remove:
    case Verb::Release:
    case Verb::Cancel:
    case Verb::Clear:
      return {.writes = true, .removes = true};
    case Verb::Shard:
      return {.writes = true, .stores = true, .housekeeping = true};
    case Verb::Flush:
      return {.writes = true, .removes = true, .housekeeping = true};
    case Verb::Charge:
    case Verb::Usage:
    case Verb::Structures:
    case Verb::Scopes:
      return {.housekeeping = true};
    default:
      return {};
  }
}

// The limit on units that holds for the operation's key.
inline std::int64_t key_limit_of(const Operation& op, const Limits& limits) {
  if (op.piece.kind != Kind::HashMap || op.verb > Verb::Increment) return kUnlimited;
  return op.verb == Verb::Get ? limits.key_read_units : limits.key_write_units;
}

}  // namespace mayfly::engine
