#include "router/pipeline.h"

#include <algorithm>

namespace mayfly::router {
namespace {

using command::Command;
using engine::OwnedResult;
using engine::Verb;

// The most that a command's reply can take.
std::size_t reckon(const Command& command) {
  constexpr std::size_t kAroundAValue = 2048;  // a key and a sort key, fully escaped
  const engine::Operation& op = command.op;
  if (command.refusal != Status::Success) return kAroundAValue;
  const std::size_t item = static_cast<std::size_t>(op.limits->value_bytes) + kAroundAValue;
  switch (op.verb) {
    case Verb::Get:
    case Verb::CompareSet:
      return item;
    case Verb::Range:
    case Verb::Slice:
    case Verb::Around:
    case Verb::Read:
    case Verb::Peek:
    case Verb::List:
    case Verb::Structures:
      return std::min(item * (op.before + op.count + 1), kMaxReplyReckoning);
    default:
      return kAroundAValue;
  }
}

bool is_housekeeping(const Command& command) {
  return command.spec->housekeeping != command::Housekeeping::None;
}

}  // namespace

Task<std::size_t> Pipeline::run(std::span<Command> commands, ReplySink& sink) {
  sink_ = &sink;
  served_a_wait_ = false;
  std::size_t done = 0;
  while (done < commands.size() && !waiting_.abandoned && reckon(commands[done]) <= sink.room()) {
    if (collect_direct(commands.subspan(done))) {
      next_reply_ = &commands[done];
      if (commands.size() == 1 && router_.rendezvous_.admits(commands[0])) {
        co_await router_.rendezvous_.run(commands[0].op, *this);
      } else {
        co_await router_.backend_.run(direct_, *this);
      }
      if (!held_.empty()) co_await finish_held();
      done += direct_.size();
    } else {
      co_await run_alone(commands[done++]);
    }
  }
  if (!deferred_.empty()) co_await wait_for_deferred();
  co_return done;
}

void Pipeline::close() {
  waiting_.abandoned = true;
  router_.waits_.end(waiting_);
}

bool Pipeline::collect_direct(std::span<Command> commands) {
  direct_.clear();
  std::size_t room = sink_->room();
  for (Command& command : commands) {
    if (command.refusal != Status::Success || command.wait != 0 || is_housekeeping(command)) break;
    const std::size_t most = reckon(command);
    if (most > room || !router_.placement_.place(command.op)) break;
    room -= most;
    direct_.push_back(&command.op);
  }
  return !direct_.empty();
}

void Pipeline::accept(const engine::Result& result) {
  if (result.redirect == 0 && !result.skipped && held_.empty()) [[likely]] {
    sink_->reply(*next_reply_++, result);
  } else {
    held_.emplace_back(result);
  }
}

Task<> Pipeline::finish_held() {
  for (OwnedResult& result : held_) {
    const Command& command = *next_reply_++;
    if (result.redirect != 0 || result.skipped) result = co_await router_.call(command);
    sink_->reply(command, result);
  }
  held_.clear();
}

Task<> Pipeline::run_alone(const Command& command) {
  const bool runs = command.refusal == Status::Success;
  OwnedResult result;
  if (runs && is_housekeeping(command)) {
    result = co_await housekeeper_(command);
  } else if (runs && command.wait != 0) {
    result = co_await router_.begin_wait(command);
  } else {
    result = co_await router_.call(command);
  }

  if (command.wait == 0 || result.status != Status::NoItemFound) {
    // Reads that were deferred need not wait once one of their kind has items.
    if (command.wait != 0 && !result.items.empty()) served_a_wait_ = true;
    sink_->reply(command, result);
  } else if (sink_->defer(command)) {
    deferred_.push_back(&command);
  } else {
    waiting_.over = waiting_.abandoned;
    co_await wait_for(command);
  }
}

Task<> Pipeline::wait_for(const Command& read) {
  const OwnedResult result = co_await router_.waits_.wait(read, *sink_, waiting_);
  sink_->reply(read, result);
}

Task<> Pipeline::wait_for_deferred() {
  waiting_.over = waiting_.abandoned || served_a_wait_;
  std::vector<Task<>> waits;
  waits.reserve(deferred_.size());
  for (const Command* read : deferred_) waits.push_back(wait_for(*read));
  deferred_.clear();
  for (Task<>& wait : waits) co_await wait;
}

}  // namespace mayfly::router
