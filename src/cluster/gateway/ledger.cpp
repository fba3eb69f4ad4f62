#include "cluster/gateway/ledger.h"

#include <algorithm>

namespace mayfly::cluster {
namespace {

constexpr Millis kExchangeInterval = 200;
// A scope that is written to rarely must still be held to its memory quota.
constexpr Millis kIdleAfter = kMinute;
constexpr Millis kIdleInterval = 10 * kSecond;
constexpr Millis kOutOfUse = kDay;

}  // namespace

Ledger::Figure& Ledger::figure_of(Account& account, const net::Address& primary) {
  const auto found = std::ranges::find(account.figures, primary, &Figure::primary);
  return found != account.figures.end() ? *found : account.figures.emplace_back(Figure{primary});
}

Usage Ledger::elsewhere(engine::ScopeId scope, const net::Address& primary, Millis now) {
  Account& account = accounts_[scope];
  account.last_used = now;
  Usage sum;
  for (const Figure& figure : account.figures) {
    if (figure.primary == primary) continue;
    sum.bytes += figure.usage.bytes;
    sum.units += figure.usage.units;
  }
  return sum;
}

void Ledger::note(engine::ScopeId scope, const net::Address& primary, Usage usage, Millis now) {
  const auto account = accounts_.find(scope);
  if (account == accounts_.end()) return;
  figure_of(account->second, primary) = {primary, usage, now};
}

std::vector<std::pair<engine::ScopeId, net::Address>> Ledger::due(const Topology& topology,
                                                                  Millis now) {
  std::erase_if(accounts_, [&](auto& entry) { return now - entry.second.last_used > kOutOfUse; });
  std::vector<std::pair<engine::ScopeId, net::Address>> questions;
  for (auto& [scope, account] : accounts_) {
    // A promoted replica has what its primary had.
    for (Figure& figure : account.figures) {
      const std::uint16_t shard = topology.shard_with(figure.primary);
      if (shard == Topology::kNoShard) continue;
      const net::Address& primary = topology.shards[shard].primary;
      if (std::ranges::count(account.figures, primary, &Figure::primary) == 0) {
        figure.primary = primary;
      }
    }
    std::erase_if(account.figures, [&](const Figure& figure) {
      return std::ranges::count(topology.shards, figure.primary, &Topology::Shard::primary) == 0;
    });
    const Millis interval =
        now - account.last_used > kIdleAfter ? kIdleInterval : kExchangeInterval;
    for (const Topology::Shard& shard : topology.shards) {
      Figure& figure = figure_of(account, shard.primary);
      if (figure.heard && now < *figure.heard + interval) continue;
      figure.heard = now;
      questions.emplace_back(scope, shard.primary);
    }
  }
  return questions;
}

}  // namespace mayfly::cluster
