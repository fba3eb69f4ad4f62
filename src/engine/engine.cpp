#include "engine/engine.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "engine/call.h"
#include "engine/replay.h"
#include "engine/snapshot.h"

namespace mayfly::engine {

Allocator system_allocator() { return {std::malloc, std::free, malloc_usable_size}; }

struct Engine::State : Workspace {
  using Workspace::Workspace;

  Lookahead lookahead;
  SnapshotWalk snapshot;
};

Engine::Engine(EngineOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Engine::~Engine() = default;

void Engine::renew_epoch(Millis now) { state_->serials.renew(now); }

void Engine::run(std::span<const Operation* const> operations, Millis now, Sink& sink) {
  Scopes& scopes = state_->scopes;
  bool redirected = false;
  while (!operations.empty()) {
    const auto batch = operations.first(std::min(operations.size(), Lookahead::kBatch));
    operations = operations.subspan(batch.size());
    const std::span<Hint> hints = state_->lookahead.prepare(scopes, batch);
    const std::uint64_t layout = scopes.commons.layout;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Hint& hint = hints[index];
      if (redirected) {
        sink.accept({.skipped = true});
      } else {
        redirected = !Call::run(*state_, *batch[index], hint, layout, now, sink);
      }
      if (index + 1 == batch.size() || hints[index + 1].scope != hint.scope) {
        scopes.reschedule(*hint.scope);
      }
    }
  }
}

void Engine::maintain(Millis now) { state_->scopes.maintain(now); }
Millis Engine::next_due() const { return state_->scopes.next_due(); }

void Engine::refuse_growth(std::string reason) { state_->growth_refusal = std::move(reason); }
std::int64_t Engine::memory_used() const { return state_->scopes.memory_used(); }

Expected<> Engine::apply(std::string_view effects) { return replay(*state_, effects); }

void Engine::begin_snapshot() { state_->snapshot = {}; }

bool Engine::continue_snapshot(Buffer& out, std::size_t bytes, Millis now) {
  return state_->snapshot.write(*state_, out, bytes, now);
}

}  // namespace mayfly::engine
