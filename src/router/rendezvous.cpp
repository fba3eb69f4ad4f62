#include "router/rendezvous.h"

namespace mayfly::router {
namespace {

// More would gain nothing, and would push the first one's lines out of the cache again.
constexpr std::size_t kMostCallers = 32;

}  // namespace

void Rendezvous::add(const engine::Operation& op, engine::Sink& sink,
                     std::coroutine_handle<> caller) {
  if (waiting_.operations.size() == kMostCallers) release();
  waiting_.operations.push_back(&op);
  waiting_.sinks.push_back(&sink);
  waiting_.callers.push_back(caller);
}

Task<> Rendezvous::run_waiting() {
  Company company = std::exchange(waiting_, std::move(spare_));
  co_await backend_.run(company.operations, company);
  for (const std::coroutine_handle<> caller : company.callers) caller.resume();
  company.operations.clear();
  company.sinks.clear();
  company.callers.clear();
  company.answered = 0;
  spare_ = std::move(company);
}

}  // namespace mayfly::router
