#pragma once

#include <coroutine>
#include <vector>

#include "command/command.h"
#include "router/backend.h"
#include "router/placement.h"

namespace mayfly::router {

// A command that arrives alone has no neighbours to overlap its cache misses with. Here it meets
// those that other callers sent in the same turn: the backend prefetches for all of them, and then
// each runs as it would have. Only speed depends on it.
class Rendezvous {
 public:
  Rendezvous(Backend& backend, Placement& placement) : backend_(backend), placement_(placement) {}

  // Whether it is about one item of a map.
  static bool helps(const command::Command& command) {
    const engine::Operation& op = command.op;
    return command.refusal == Status::Success && op.piece.kind != engine::Kind::Queue &&
           op.verb < engine::Verb::Size && !op.key.empty();
  }

  // Awaiting it resumes in the same turn, or at once if there is no place to meet.
  struct Meeting : std::suspend_always {
    bool await_ready() const { return place == nullptr; }
    void await_suspend(std::coroutine_handle<> caller) const { place->add(*op, caller); }

    Rendezvous* place = nullptr;
    engine::Operation* op = nullptr;
  };

  // For a command that it helps. A caller comes only once before it returns to its loop.
  Meeting meet(command::Command& command, engine::ScopeId scope) {
    command.op.piece.scope = scope;
    return {{}, this, &command.op};
  }

  // In each turn, once all connections have been served.
  void release();

 private:
  void add(engine::Operation& op, std::coroutine_handle<> caller);

  Backend& backend_;
  Placement& placement_;
  std::vector<const engine::Operation*> operations_;
  std::vector<std::coroutine_handle<>> callers_;
};

}  // namespace mayfly::router
