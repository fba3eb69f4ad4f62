#include "router/parts.h"

#include <algorithm>

namespace mayfly::router {
namespace {

using engine::Metering;
using engine::Operation;
using engine::OwnedResult;
using engine::Verb;

struct Collector : engine::Sink {
  void accept(const engine::Result& result) override { results.emplace_back(result); }
  std::vector<OwnedResult> results;
};

}  // namespace

Task<std::vector<OwnedResult>> run_owned(Backend& backend, std::vector<Operation> operations) {
  std::vector<const Operation*> pointers;
  pointers.reserve(operations.size());
  for (const Operation& operation : operations) pointers.push_back(&operation);
  Collector collector;
  collector.results.reserve(operations.size());
  if (!operations.empty()) co_await backend.run(pointers, collector);
  co_return std::move(collector.results);
}

Task<bool> Parts::admit(Metering metering) {
  for (;;) {
    rounds_.clear();
    std::vector<Operation> asks = every_part();
    for (Operation& ask : asks) {
      ask.verb = Verb::Admit;
      ask.metering = metering;
    }
    const bool admitted = co_await run(std::move(asks));
    const unsigned shards = results().front().redirect;
    if (shards != 0) {
      placement_.learn(whole_.piece, shards);
      continue;
    }
    // A replay is never throttled, though only some pieces may remember it.
    co_return admitted || (remembered() && is_throttled(failure_.status));
  }
}

Task<bool> Parts::run(std::vector<Operation> operations) {
  std::vector<OwnedResult> round = co_await run_owned(backend_, std::move(operations));
  rounds_.push_back(std::move(round));
  const auto failed = std::find_if(results().begin(), results().end(),
                                   [](auto& result) { return is_failure(result.status); });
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
  return std::any_of(admitted().begin(), admitted().end(), [](auto& ask) { return ask.done; });
}

Operation Parts::part(unsigned piece) const {
  Operation part = whole_;
  part.piece.index = static_cast<std::uint8_t>(piece);
  if (part.piece.kind != engine::Kind::HashMap) {
    part.shards = static_cast<std::uint8_t>(placement_.pieces_of(part.piece));
  }
  if (part.metering == Metering::Full) part.metering = Metering::Part;
  if (part.once) part.once.low ^= piece;
  return part;
}

std::vector<Operation> Parts::every_part() const {
  std::vector<Operation> parts;
  const unsigned pieces = placement_.pieces_of(whole_.piece);
  parts.reserve(pieces);
  for (unsigned piece = 0; piece < pieces; ++piece) parts.push_back(part(piece));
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
    Operation charge = aside(0, Verb::Charge);
    charge.piece.name = {};
    charge.count = result.units;
    co_await run_one(charge);
  }
  co_return OwnedResult(result);
}

}  // namespace mayfly::router
