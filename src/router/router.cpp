#include "router/router.h"

#include <algorithm>
#include <string>

#include "base/text.h"
#include "router/merges.h"

namespace mayfly::router {
namespace {

using command::Command;
using engine::Operation;
using engine::OwnedResult;
using engine::Verb;

constexpr std::uint32_t kStructuresAtATime = 2048;

Task<OwnedResult> run_alone(Backend& backend, const Operation& op) {
  std::vector<OwnedResult> results = co_await run_owned(backend, std::vector<Operation>(1, op));
  co_return std::move(results.front());
}

OwnedResult needs_one_piece(const std::string& what) {
  return OwnedResult(
      Error{Status::InvalidRequest, what + " cannot be used on a sharded structure"});
}

Task<OwnedResult> merge(Parts& parts, const Command& command) {
  switch (command.op.verb) {
    case Verb::List:
      return list_page(parts);
    case Verb::Range:
      return merge_range(parts);
    case Verb::Slice:
      return merge_slice(parts);
    case Verb::Rank:
    case Verb::Around:
      return merge_around(parts);
    case Verb::Peek:
      return gather_peek(parts);
    case Verb::Read:
      return gather_read(parts, 0);
    case Verb::Remove:
    case Verb::Release:
    case Verb::Extend:
      return sum_counts(parts, command.receipt_shards);
    default:
      return sum_counts(parts);
  }
}

}  // namespace

Millis Router::tick() {
  run_lone_commands();
  wake_sleepers();
  Millis due = backend_.maintain();
  while (waits_.tick()) due = backend_.maintain();
  if (!sleepers_.empty()) due = std::min(due, sleepers_.begin()->first);
  return std::min(due, waits_.next_due());
}

void Router::wake_sleepers() {
  if (sleepers_.empty()) return;
  // Read once, or two that work for longer than they sleep would never let the turn end.
  const Millis now = clock_.now();
  while (!sleepers_.empty() && sleepers_.begin()->first <= now) {
    sleepers_.extract(sleepers_.begin()).mapped()->fire();
  }
}

Task<> Router::sleep(Millis delay) {
  Signal due;
  sleepers_.emplace(clock_.now() + delay, &due);
  co_await due;
}

Task<OwnedResult> Router::call(Command command) {
  if (command.refusal != Status::Success) {
    co_return OwnedResult(engine::Result{.status = command.refusal, .text = command.message});
  }
  if (command.op.verb == Verb::Structures) co_return co_await list_structures(command.op);
  if (command.op.verb == Verb::Usage || command.op.verb == Verb::Scopes) {
    co_return co_await measure(command.op);
  }
  for (;;) {
    Task<OwnedResult> attempt =
        placement_.place(command.op) ? run_alone(backend_, command.op) : call_over_pieces(command);
    OwnedResult result = co_await attempt;
    if (result.redirect == 0) co_return std::move(result);
    placement_.learn(command.op.piece, result.redirect);
  }
}

Task<OwnedResult> Router::call_over_pieces(const Command& command) {
  const Operation& op = command.op;
  if (op.verb == Verb::MultiCompareSet) co_return needs_one_piece("SM.MCAS");
  if (op.verb == Verb::Remove && op.all) co_return needs_one_piece("Q.REMOVE with ALL");
  Parts parts(backend_, placement_, op);
  if (parts.needs_admission()) {
    if (!co_await parts.admit(op.metering)) co_return parts.failure();
  }
  co_return co_await merge(parts, command);
}

Task<OwnedResult> Router::list_structures(Operation op) {
  const auto cursor = from_hex(op.cursor);
  if (!cursor) co_return bad_cursor();
  op.cursor = *cursor;
  OwnedResult page = co_await run_alone(backend_, op);
  if (is_failure(page.status)) co_return std::move(page);
  const std::string next = to_hex(page.text);
  co_return OwnedResult(engine::Result{.text = next, .structures = page.structures});
}

// Very many structures may have expired at once. Others are served while those are counted out.
Task<OwnedResult> Router::measure(Operation op) {
  op.count = kStructuresAtATime;
  for (;;) {
    OwnedResult result = co_await run_alone(backend_, op);
    if (result.done || is_failure(result.status)) co_return std::move(result);
    co_await sleep(1);
  }
}

Task<OwnedResult> Router::begin_wait(const Command& read) {
  if (waits_.is_serving(read.op.piece)) {
    Parts parts(backend_, placement_, read.op);
    if (!co_await parts.admit(read.op.metering)) co_return parts.failure();
    if (!parts.remembered()) {
      Operation charge = parts.aside(0, Verb::Charge);
      charge.count = 1;
      co_await parts.run_one(charge);
      co_return OwnedResult(engine::Result{.status = Status::NoItemFound});
    }
  }
  co_return co_await call(read);
}

Task<Expected<unsigned>> Router::shards_of(engine::PieceId structure) {
  const Operation probe{.piece = structure};
  Parts parts(backend_, placement_, probe);
  if (co_await parts.admit(engine::Metering::Free)) co_return parts.size();
  const OwnedResult failed = parts.failure();
  co_return failure(failed.status, std::string(failed.text));
}

}  // namespace mayfly::router
