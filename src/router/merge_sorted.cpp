#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "router/merges.h"

namespace mayfly::router {
namespace {

using core::ItemView;
using engine::Operation;
using engine::OwnedResult;
using engine::Verb;

// The first `count` items of several runs that are each in order.
std::vector<ItemView> merge(std::span<const OwnedResult> runs, bool descending, std::size_t count) {
  using Run = std::span<const ItemView>;
  const auto later = [&](Run a, Run b) {
    if (descending) std::swap(a, b);
    return std::tie(a.front().sort_key, a.front().key) >
           std::tie(b.front().sort_key, b.front().key);
  };
  std::priority_queue<Run, std::vector<Run>, decltype(later)> heads(later);
  for (const OwnedResult& run : runs) {
    if (!run.items.empty()) heads.push(run.items);
  }

  std::vector<ItemView> merged;
  merged.reserve(count);
  while (merged.size() < count && !heads.empty()) {
    const Run run = heads.top();
    heads.pop();
    merged.push_back(run.front());
    if (run.size() > 1) heads.push(run.subspan(1));
  }
  return merged;
}

// For each shard, `verb` over the items that come after `edge` when walking in that direction.
std::vector<Operation> beyond(const Parts& parts, Verb verb, const core::Bound& edge,
                              bool descending, std::uint32_t count = 0) {
  std::vector<Operation> operations;
  operations.reserve(parts.size());
  for (unsigned shard = 0; shard < parts.size(); ++shard) {
    Operation& op = operations.emplace_back(parts.aside(shard, verb));
    op.descending = descending;
    op.count = count;
    (descending ? op.upper : op.lower) = &edge;
  }
  return operations;
}

// How many items of each shard come before the merged rank: a binary search on all shards at once,
// with the middle item of the widest interval as the pivot.
Task<bool> find_offsets(Parts& parts, std::vector<std::int64_t>& low) {
  const Operation& whole = parts.whole();
  const std::int64_t skip = whole.rank - 1;
  std::vector<std::int64_t> high(parts.size());
  for (unsigned shard = 0; shard < parts.size(); ++shard) {
    high[shard] = std::min(parts.items_in(shard), skip);
  }
  while (std::accumulate(low.begin(), low.end(), std::int64_t{0}) < skip) {
    unsigned widest = 0;
    for (unsigned shard = 1; shard < parts.size(); ++shard) {
      if (high[shard] - low[shard] > high[widest] - low[widest]) widest = shard;
    }
    if (high[widest] <= low[widest]) break;
    const std::int64_t middle = std::midpoint(low[widest], high[widest] - 1);

    Operation pick = parts.aside(widest, Verb::Slice);
    pick.rank = middle + 1;
    pick.count = 1;
    if (!co_await parts.run_one(pick)) co_return false;
    if (parts.results().front().items.empty()) {  // removed meanwhile
      high[widest] = middle;
      continue;
    }
    const ItemView& item = parts.results().front().items.front();
    const core::Bound pivot{item.sort_key, item.key};
    if (!co_await parts.run(beyond(parts, Verb::Count, pivot, !whole.descending))) co_return false;

    const bool skipped = parts.sum_of_counts() < skip;
    for (unsigned shard = 0; shard < parts.size(); ++shard) {
      const std::int64_t before =
          shard == widest ? middle + (skipped ? 1 : 0) : parts.results()[shard].count;
      (skipped ? low : high)[shard] = std::clamp(before, low[shard], high[shard]);
    }
  }
  co_return true;
}

// Keys are spread by hash, so each shard is first asked for a generous share, and for the whole
// count only if one of them ran dry.
Task<OwnedResult> merge_items(Parts& parts, std::vector<Operation> operations) {
  const Operation& whole = parts.whole();
  const std::uint32_t share = std::min(whole.count, 3 * whole.count / (2 * parts.size()) + 12);
  for (Operation& op : operations) op.count = share;
  if (!co_await parts.run(operations)) co_return parts.failure();
  std::vector<ItemView> items = merge(parts.results(), whole.descending, whole.count);

  const auto ran_dry = [&](const OwnedResult& run) {
    return run.items.size() == share &&
           std::ranges::count(items, run.items.back().key, &ItemView::key) > 0;
  };
  if (share < whole.count && std::ranges::any_of(parts.results(), ran_dry)) {
    for (Operation& op : operations) {
      op.count = whole.count;
      op.metering = engine::Metering::Free;
    }
    if (!co_await parts.run(operations)) co_return parts.failure();
    items = merge(parts.results(), whole.descending, whole.count);
  }
  const engine::Result merged{.items = items};
  co_return co_await parts.finish(merged, items.size());
}

}  // namespace

Task<OwnedResult> merge_range(Parts& parts) { return merge_items(parts, parts.every_part()); }

Task<OwnedResult> merge_slice(Parts& parts) {
  std::vector<std::int64_t> offsets(parts.size());
  if (!co_await find_offsets(parts, offsets)) co_return parts.failure();
  std::vector<Operation> slices = parts.every_part();
  for (Operation& slice : slices) slice.rank = offsets[slice.piece.index] + 1;
  co_return co_await merge_items(parts, std::move(slices));
}

Task<OwnedResult> merge_around(Parts& parts) {
  const Operation& whole = parts.whole();
  Operation get = parts.part(engine::piece_of(whole.key, parts.size()));
  get.verb = Verb::Get;
  if (!co_await parts.run_one(get)) co_return parts.failure();
  engine::Result result;
  if (parts.results().front().items.empty()) co_return co_await parts.finish(result, 1);

  const ItemView item = parts.results().front().items.front();
  const core::Bound edge{item.sort_key, item.key};
  if (!co_await parts.run(beyond(parts, Verb::Count, edge, !whole.descending))) {
    co_return parts.failure();
  }
  result.done = true;
  result.count = parts.sum_of_counts() + 1;
  if (whole.verb == Verb::Rank) co_return co_await parts.finish(result, 1);

  std::vector<ItemView> items;
  if (whole.before > 0) {
    if (!co_await parts.run(beyond(parts, Verb::Range, edge, !whole.descending, whole.before))) {
      co_return parts.failure();
    }
    items = merge(parts.results(), !whole.descending, whole.before);
    std::reverse(items.begin(), items.end());
  }
  result.count = std::max<std::int64_t>(result.count - std::ssize(items), 1);
  items.push_back(item);
  if (whole.count > 0) {
    if (!co_await parts.run(beyond(parts, Verb::Range, edge, whole.descending, whole.count))) {
      co_return parts.failure();
    }
    const auto after = merge(parts.results(), whole.descending, whole.count);
    items.insert(items.end(), after.begin(), after.end());
  }
  result.items = items;
  co_return co_await parts.finish(result, items.size());
}

}  // namespace mayfly::router
