#pragma once

#include <functional>
#include <list>
#include <set>
#include <utility>
#include <vector>

#include "base/task.h"
#include "router/backend.h"
#include "router/placement.h"
#include "router/reply_sink.h"
#include "router/wait_list.h"

namespace mayfly::router {

// The waiting reads of one event loop: their turns, time-outs and charges. They only ever resume
// from tick() or from the backend, never inside another caller's command.
class Waits {
  struct Wait;

 public:
  // One caller's reads, which all end when the first does.
  struct Group {
    std::vector<Wait*> members;
    bool over = false;
    bool abandoned = false;  // the caller is gone
  };

  Waits(Backend& backend, Placement& placement, WaitList& list, const Clock& clock,
        std::function<void()> wake)
      : backend_(backend),
        placement_(placement),
        list_(list),
        clock_(clock),
        inbox_(std::move(wake)) {}

  // For a read that has been admitted, found nothing, and paid one unit.
  Task<engine::OwnedResult> wait(const command::Command& read, ReplySink& sink, Group& group);
  void end(Group& group);
  void drain();

  bool is_serving(const engine::PieceId& queue) const { return list_.is_serving(queue); }

  // True if any read ran.
  bool tick();
  Millis next_due() const;

 private:
  Task<engine::OwnedResult> take_turn(Wait& wait);
  std::vector<Wait*> next_to_charge();
  Task<> charge_time(std::vector<Wait*> waits, Millis now);

  Backend& backend_;
  Placement& placement_;
  WaitList& list_;
  const Clock& clock_;
  WaitList::Inbox inbox_;
  std::set<std::pair<Millis, Wait*>> by_deadline_;
  std::list<Wait*> under_quota_;
  std::list<Wait*> without_quota_;  // the one charged longest ago first
  std::size_t saved_up_ = 0;        // how many of those may be charged
  Millis called_until_ = 0;
  Millis next_charge_ = 0;
  bool draining_ = false;
};

}  // namespace mayfly::router
