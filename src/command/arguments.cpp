#include "command/arguments.h"

#include <algorithm>

#include "base/text.h"
#include "command/receipt.h"
#include "command/words.h"

namespace mayfly::command::argument {
namespace {

using engine::kMaxItemsPerCall;

constexpr std::size_t kMaxNameBytes = 128 * 4;
constexpr std::uint32_t kMaxPlayers = 10'000;
constexpr std::int64_t kMaxRank = std::int64_t{1} << 53;

bool read_ttl(Words& words) {
  return words.seconds("TTL", Status::InvalidExpirationTime, words.op().ttl);
}

bool read_hide(Words& words) {
  return words.seconds("the time to hide", Status::InvalidRequest, words.op().hide);
}

bool read_id(Words& words) { return words.name("id", words.op().key); }

bool read_ids(Words& words) {
  if (words.rest().empty() || words.rest().size() > kMaxItemsPerCall) {
    return words.refuse("IDS takes 1 to 200 ids");
  }
  const auto ids = words.arena().make<std::string_view>(words.rest().size());
  words.op().ids = ids;
  return std::all_of(ids.begin(), ids.end(), [&](auto& id) { return words.name("id", id); });
}

bool check_distinct(Words& words, std::span<const engine::Step> steps) {
  const auto keys = words.arena().make<std::string_view>(steps.size());
  std::transform(steps.begin(), steps.end(), keys.begin(), [](auto& step) { return step.key; });
  std::sort(keys.begin(), keys.end());
  const auto twice = std::adjacent_find(keys.begin(), keys.end());
  return twice == keys.end() ||
         words.refuse("two steps have the key " + quoted_for_message(*twice));
}

// TTL may stand before, between or after the steps.
bool read_steps(Words& words) {
  constexpr std::size_t kShortestStep = 3;
  const auto steps = words.arena().make<engine::Step>(
      std::min<std::size_t>(words.rest().size() / kShortestStep + 1, kMaxItemsPerCall));
  std::size_t count = 0;
  while (!words.rest().empty()) {
    std::string_view action;
    if (!words.text("step", action)) return false;
    if (equals_ignoring_case(action, "TTL")) {
      if (!read_ttl(words)) return false;
      continue;
    }
    const bool sets = equals_ignoring_case(action, "SET");
    if (!sets && !equals_ignoring_case(action, "DEL")) {
      return words.refuse("a step starts with SET or DEL, not " + quoted_for_message(action));
    }
    if (count == steps.size()) return words.refuse("there may be at most 200 steps");
    engine::Step& step = steps[count++];
    if (!words.name("key", step.key) || !words.etag(step.etag)) return false;
    if (sets && !(words.value(step.value) && words.sort_key(step.sort_key))) return false;
  }
  words.op().steps = steps.first(count);
  return count == 0 ? words.refuse("step", "is missing") : check_distinct(words, words.op().steps);
}

bool read_sharded_kind(Words& words) {
  bool queue = false;
  if (!words.either("the kind", "SM", "Q", queue)) return false;
  words.op().piece.kind = queue ? engine::Kind::Queue : engine::Kind::SortedMap;
  words.command().needs = {.all = queue ? right::kQueueAdd : right::kSortedMapWrite};
  return true;
}

}  // namespace

constexpr Argument kMap{"", "map", [](Words& w) { return w.name("map name", w.op().piece.name); }};
constexpr Argument kQueue{"", "queue",
                          [](Words& w) { return w.name("queue name", w.op().piece.name); }};
constexpr Argument kKey{"", "key", [](Words& w) { return w.name("key", w.op().key); }};
constexpr Argument kId{"", "id", read_id};
constexpr Argument kValue{"", "json", [](Words& w) { return w.value(w.op().value); }};
constexpr Argument kEtag{"", "etag", [](Words& w) { return w.etag(w.op().etag); }};
constexpr Argument kDelta{"", "delta", [](Words& w) { return w.number("delta", w.op().delta); }};
constexpr Argument kCount{
    "", "count", [](Words& w) { return w.count("count", 1, kMaxItemsPerCall, w.op().count); }};
constexpr Argument kDirection{
    "", "ASC|DESC", [](Words& w) { return w.either("dir", "ASC", "DESC", w.op().descending); }};
constexpr Argument kNewTtl{"", "seconds", read_ttl};
constexpr Argument kFirstRank{
    "", "firstRank", [](Words& w) { return w.integer("firstRank", 1, kMaxRank, w.op().rank); }};
constexpr Argument kBefore{
    "", "before", [](Words& w) { return w.count("before", 0, kMaxItemsPerCall, w.op().before); }};
constexpr Argument kAfter{
    "", "after",
    [](Words& w) { return w.count("after", 0, kMaxItemsPerCall - w.op().before, w.op().count); }};
constexpr Argument kSteps{"", "[TTL seconds] (SET key etag json sortKey | DEL key etag)...",
                          read_steps};
constexpr Argument kReceipt{"", "receipt", [](Words& w) {
                              std::string_view text;
                              if (!w.text("receipt", text)) return false;
                              read_receipt(text, w.op().receipt, w.command().receipt_shards);
                              return true;
                            }};
constexpr Argument kNewHide{"", "seconds", read_hide};
constexpr Argument kServer{"", "server", [](Words& w) { return w.name("server", w.op().key); }};
constexpr Argument kPlayers{
    "", "count", [](Words& w) { return w.count("count", 0, kMaxPlayers, w.op().count); }};
constexpr Argument kShardedKind{"", "SM|Q", read_sharded_kind};
constexpr Argument kShardedName{"", "name",
                                [](Words& w) { return w.name("name", w.op().piece.name); }};
constexpr Argument kShards{
    "", "shards", [](Words& w) { return w.count("shards", 2, engine::kMaxShards, w.op().count); }};

constexpr Argument kTtl{"TTL", "seconds", read_ttl};
constexpr Argument kKeepTtl{"KEEPTTL", "",
                            [](Words& w) {
                              w.op().ttl = engine::kKeepTtl;
                              return true;
                            },
                            &kTtl};
constexpr Argument kSortKey{"SORTKEY", "sortKey",
                            [](Words& w) { return w.sort_key(w.op().sort_key); }};
constexpr Argument kIf{"IF", "HIGHER|LOWER", [](Words& w) {
                         bool lower = false;
                         if (!w.either("IF", "HIGHER", "LOWER", lower)) return false;
                         w.op().condition =
                             lower ? engine::Condition::IfLower : engine::Condition::IfHigher;
                         return true;
                       }};
constexpr Argument kIfEtag{"ETAG", "etag", [](Words& w) {
                             if (!w.etag(w.op().etag)) return false;
                             // To the engine 0 means any etag. Here it matches no item.
                             if (w.op().etag == 0) w.op().etag = UINT64_MAX;
                             return true;
                           }};
constexpr Argument kMin{"MIN", "number", [](Words& w) { return w.number("MIN", w.op().min); }};
constexpr Argument kMax{"MAX", "number", [](Words& w) { return w.number("MAX", w.op().max); }};
constexpr Argument kCursor{"CURSOR", "cursor",
                           [](Words& w) { return w.text("CURSOR", w.op().cursor); }};
constexpr Argument kPrefix{
    "PREFIX", "text", [](Words& w) {
      return w.text("PREFIX", w.op().key) &&
             (w.op().key.size() <= kMaxNameBytes || w.refuse("PREFIX", "is longer than any name"));
    }};
constexpr Argument kLower{"GT", "bound",
                          [](Words& w) { return w.bound("GT bound", w.op().lower); }};
constexpr Argument kUpper{"LT", "bound",
                          [](Words& w) { return w.bound("LT bound", w.op().upper); }};
constexpr Argument kWithEtags{"WITHETAGS", "", [](Words& w) {
                                w.command().flags |= Command::kWithEtags;
                                return true;
                              }};
constexpr Argument kPriority{"PRIORITY", "number",
                             [](Words& w) { return w.number("PRIORITY", w.op().sort_key.number); }};
constexpr Argument kWithId{"ID", "id", read_id};
constexpr Argument kAllOrNone{"ALL", "", [](Words& w) { return w.op().all = true; }};
constexpr Argument kWait{"WAIT", "seconds", [](Words& w) { return w.wait(w.command().wait); }};
constexpr Argument kHide{"HIDE", "seconds", read_hide};
constexpr Argument kIds{"IDS", "id...", read_ids};
constexpr Argument kIdsUnlessAll{"IDS", "id...", read_ids, &kAllOrNone};
constexpr Argument kVisible{"VISIBLE", "", [](Words& w) { return w.op().visible = true; }};

}  // namespace mayfly::command::argument
