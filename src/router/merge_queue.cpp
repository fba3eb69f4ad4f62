#include <algorithm>

#include "router/merges.h"

namespace mayfly::router {
namespace {

using engine::Metering;
using engine::Operation;
using engine::OwnedResult;
using engine::Verb;

struct Gathered {
  std::vector<core::ItemView> items;
  std::vector<Operation> charges;  // one for each shard that gave items
  engine::Receipt receipt;
  std::uint64_t shards = 0;
};

// Takes items from one shard after another, all under the receipt that the first one makes. Reads
// are free until it is clear that their items are kept.
Task<bool> gather(Parts& parts, Gathered& got) {
  const Operation& whole = parts.whole();
  const bool replay = parts.remembered();
  const unsigned first = parts.first_to_read();
  for (unsigned step = 0; step < parts.size() && got.items.size() < whole.count; ++step) {
    const unsigned shard = (first + step) % parts.size();
    if (replay ? !parts.remembers(shard) : parts.items_in(shard) == 0) continue;
    Operation take = parts.part(shard);
    if (whole.verb == Verb::Read) take.metering = Metering::Free;
    take.count = whole.count - static_cast<std::uint32_t>(got.items.size());
    take.all = whole.all && parts.size() == 1;
    take.receipt = got.receipt;
    if (!co_await parts.run_one(take)) co_return false;

    const OwnedResult& taken = parts.results().front();
    if (taken.items.empty()) continue;
    got.items.insert(got.items.end(), taken.items.begin(), taken.items.end());
    got.receipt = taken.receipt;
    got.shards |= std::uint64_t{1} << shard;
    got.charges.push_back(parts.aside(shard, Verb::Charge));
    got.charges.back().count = static_cast<std::uint32_t>(taken.items.size());
  }
  co_return true;
}

}  // namespace

Task<OwnedResult> gather_peek(Parts& parts) {
  Gathered got;
  if (!co_await gather(parts, got)) co_return parts.failure();
  const engine::Result peeked{.items = got.items};
  co_return co_await parts.finish(peeked, got.items.size());
}

Task<OwnedResult> gather_read(Parts& parts, std::uint32_t paid) {
  const Operation& whole = parts.whole();
  const bool replay = parts.remembered();
  const std::int64_t visible = parts.sum_of_counts();
  const std::int64_t least = whole.all ? whole.count : 1;

  Gathered got;
  bool healthy = true;
  if (replay || visible >= least) healthy = co_await gather(parts, got);
  engine::Result result{.replayed = replay, .count = visible};
  if (std::ssize(got.items) >= least) {
    result.receipt = got.receipt;
    result.receipt_shards = parts.size() > 1 ? got.shards : 0;
    result.items = got.items;
  } else {
    OwnedResult failure = parts.failure();
    co_await hand_back(parts, got.receipt, got.shards);
    if (!healthy) co_return std::move(failure);
    result.status = Status::NoItemFound;
    got.charges.assign(1, parts.aside(0, Verb::Charge));
    got.charges.front().count = 1;
  }

  if (whole.metering == Metering::Full && !replay) {
    result.units = std::max(static_cast<std::uint32_t>(result.items.size()), 1U);
    got.charges.front().count -= paid;
    std::erase_if(got.charges, [](auto& charge) { return charge.count == 0; });
    co_await parts.run(std::move(got.charges));
  }
  co_return OwnedResult(result);
}

Task<> hand_back(Parts& parts, engine::Receipt receipt, std::uint64_t shards) {
  std::vector<Operation> releases;
  for (unsigned shard = 0; shard < engine::kMaxShards; ++shard) {
    if ((shards >> shard & 1) == 0) continue;
    Operation& release = releases.emplace_back(parts.aside(shard, Verb::Release));
    release.receipt = receipt;
    release.uncount = true;
  }
  co_await parts.run(std::move(releases));
}

}  // namespace mayfly::router
