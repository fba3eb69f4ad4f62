#include "router/parts.h"

#include <algorithm>

namespace mayfly::router {
namespace {

using engine::Metering;
using engine::Operation;
using engine::OwnedResult;
using engine::Verb;

}  // namespace

Task<std::vector<OwnedResult>> run_owned(Backend& backend, std::vector<Operation> operations) {
  std::vector<const Operation*> pointers;
  pointers.reserve(operations.size());
  for (const Operation& operation : operations) pointers.push_back(&operation);
  engine::Collector collector;
  collector.results.reserve(operations.size());
  if (!operations.empty()) co_await backend.run(pointers, collector);
  co_return std::move(collector.results);
}

bool Parts::needs_admission() const {
  const Verb verb = whole_.verb;
  // A hash map's listing asks for the counts when it needs them. The others may be redirected.
  const bool plans_by_counts = (verb == Verb::List && whole_.piece.kind != engine::Kind::HashMap) ||
                               verb == Verb::Slice || verb == Verb::Peek || verb == Verb::Read;
  return plans_by_counts || whole_.once || whole_.limits->throttles_pieces();
}

Task<bool> Parts::admit(Metering metering) {
  for (;;) {
    std::vector<Operation> asks = every_part();
    for (Operation& ask : asks) {
      ask.verb = Verb::Admit;
      ask.metering = metering;
    }
    const bool admitted = co_await run(std::move(asks));
    admitted_ = results();
    // A replay is never throttled, though only some pieces may remember it.
    const unsigned shards = admitted_.front().redirect;
    if (shards == 0) co_return admitted || (remembered() && is_throttled(failure_.status));
    placement_.learn(whole_.piece, size_ = shards);
  }
}

Task<bool> Parts::run(std::vector<Operation> operations) {
  const bool pays =
      rounds_.empty() && !operations.empty() && operations.front().metering == Metering::Part;
  if (pays) operations.front().metering = Metering::Full;
  std::vector<OwnedResult> round = co_await run_owned(backend_, std::move(operations));
  if (pays) paid_ = round.front().units;
  rounds_.push_back(std::move(round));

  const auto failed = std::ranges::find_if(
      results(), [](auto& result) { return is_failure(result.status) || result.redirect != 0; });
  if (failed == results().end()) co_return true;
  failure_ = OwnedResult(static_cast<const engine::Result&>(*failed));
  co_return false;
}

Task<bool> Parts::run_one(const Operation& operation) { return run({operation}); }

std::int64_t Parts::sum_of_counts() const {
  std::int64_t sum = 0;
  for (const OwnedResult& result : results()) sum += result.count;
  return sum;
}

bool Parts::remembered() const {
  return std::any_of(admitted_.begin(), admitted_.end(), [](auto& ask) { return ask.done; });
}

Operation Parts::part(unsigned piece) const {
  Operation part = whole_;
  part.piece.index = static_cast<std::uint8_t>(piece);
  if (part.piece.kind != engine::Kind::HashMap) {
    part.shards = static_cast<std::uint8_t>(size_);
  }
  if (part.metering == Metering::Full) part.metering = Metering::Part;
  if (part.once) part.once.low ^= piece;
  return part;
}

std::vector<Operation> Parts::every_part() const {
  std::vector<Operation> parts;
  parts.reserve(size_);
  for (unsigned piece = 0; piece < size_; ++piece) parts.push_back(part(piece));
  return parts;
}

Operation Parts::aside(unsigned piece, Verb verb) const {
  Operation aside = part(piece);
  aside.verb = verb;
  aside.metering = Metering::Free;
  aside.once = {};
  return aside;
}

Task<OwnedResult> Parts::finish(engine::Result result, std::size_t units) {
  result.replayed = remembered();
  if (whole_.metering == Metering::Full && !result.replayed) {
    result.units = std::max(static_cast<std::uint32_t>(units), 1U);
  }
  if (result.units > paid_) {
    Operation charge = aside(0, Verb::Charge);
    charge.piece.name = {};
    charge.count = result.units - paid_;
    co_await run_one(charge);
  }
  co_return OwnedResult(result, std::move(rounds_));
}

}  // namespace mayfly::router
