#pragma once

#include <string_view>

namespace mayfly::command {

class Words;

// One kind of argument: how it is written, and how it fills a command.
struct Argument {
  std::string_view keyword;  // empty: positional
  std::string_view syntax;   // what follows the keyword
  bool (*read)(Words&);
  const Argument* rival = nullptr;  // the option before it, if only one of the two may be given
};

namespace argument {

extern const Argument kMap, kQueue, kKey, kId, kValue, kEtag, kDelta, kCount, kDirection, kNewTtl,
    kFirstRank, kBefore, kAfter, kSteps, kReceipt, kNewHide, kServer, kPlayers, kShardedKind,
    kShardedName, kShards;

extern const Argument kTtl, kKeepTtl, kSortKey, kIf, kIfEtag, kMin, kMax, kCursor, kPrefix, kLower,
    kUpper, kWithEtags, kPriority, kWithId, kAllOrNone, kWait, kHide, kIds, kIdsUnlessAll, kVisible;

}  // namespace argument
}  // namespace mayfly::command
