#include "router/rendezvous.h"

namespace mayfly::router {
namespace {

// More would gain nothing, and would push the first one's lines out of the cache again.
constexpr std::size_t kMostCallers = 32;

}  // namespace

void Rendezvous::add(engine::Operation& op, std::coroutine_handle<> caller) {
  if (callers_.size() == kMostCallers) release();
  if (placement_.place(op)) operations_.push_back(&op);
  callers_.push_back(caller);
}

void Rendezvous::release() {
  if (operations_.size() > 1) backend_.prefetch(operations_);
  operations_.clear();
  for (const std::coroutine_handle<> caller : callers_) caller.resume();
  callers_.clear();
}

}  // namespace mayfly::router
