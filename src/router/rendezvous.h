#pragma once

#include <coroutine>
#include <cstddef>
#include <vector>

#include "command/command.h"
#include "router/backend.h"

namespace mayfly::router {

// A command that arrives alone has no neighbours to share the engine's lock and its cache misses
// with. Here it meets those that other callers sent in the same turn, and they run together.
class Rendezvous {
 public:
  explicit Rendezvous(Backend& backend) : backend_(backend), is_open_(backend.is_one_engine()) {}

  // Only commands on one item come, since the replies of a meeting are made all at once.
  bool admits(const command::Command& command) const {
    const engine::Operation& op = command.op;
    return is_open_ && (command.flags & command::Command::kArrivedAlone) != 0 &&
           (op.verb == engine::Verb::Add || op.verb <= engine::Verb::Increment ||
            op.verb == engine::Verb::Rank);
  }

  struct Meeting : std::suspend_always {
    void await_suspend(std::coroutine_handle<> caller) const { place.add(op, sink, caller); }

    Rendezvous& place;
    const engine::Operation& op;
    engine::Sink& sink;
  };

  // As Backend::run(), except that the result may be `skipped` for another caller's redirect.
  Meeting run(const engine::Operation& op, engine::Sink& sink) { return {{}, *this, op, sink}; }

  // Runs all who wait, and all who come back meanwhile.
  void release() {
    while (!waiting_.operations.empty()) run_waiting();
  }

 private:
  struct Company final : engine::Sink {
    void accept(const engine::Result& result) override { sinks[answered++]->accept(result); }

    std::vector<const engine::Operation*> operations;
    std::vector<engine::Sink*> sinks;
    std::vector<std::coroutine_handle<>> callers;
    std::size_t answered = 0;
  };

  void add(const engine::Operation& op, engine::Sink& sink, std::coroutine_handle<> caller);
  Task<> run_waiting();

  Backend& backend_;
  const bool is_open_;  // with several engines, one that is slow would hold up the others' callers
  Company waiting_;
  Company spare_;  // empty, but has its memory
};

}  // namespace mayfly::router
