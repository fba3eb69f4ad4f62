// The verbs of queues.
#include <algorithm>

#include "engine/call.h"

namespace mayfly::engine {
namespace {

using core::Item;
using core::Queue;

core::HoldId hold_of(Receipt receipt) { return {receipt.epoch, receipt.serial}; }

}  // namespace

void Call::perform_on_queue() {
  switch (op_.verb) {
    case Verb::Add:
      return add();
    case Verb::Read:
    case Verb::Peek:
      return read();
    case Verb::Remove:
    case Verb::Release:
      return end_hold();
    case Verb::Extend:
      return extend();
    case Verb::Cancel:
      return cancel();
    default:
      return refuse_verb();
  }
}

void Call::announce_queue() const {
  const auto& listener = space_.scopes.commons.options.on_queue_changed;
  if (listener) listener(op_.piece);
}

void Call::return_hidden() {
  auto& queue = items<Queue>();
  if (queue.next_return() > now_) return;
  core::Budget budget = kUnlimited;
  queue.return_hidden(context_, now_, budget);
  announce_queue();
}

// Null if the receipt is unknown or dead. A receipt dies with the last of its items.
core::Hold* Call::live_hold(Receipt receipt) {
  core::Hold* hold = items<Queue>().find_hold(hold_of(receipt));
  const auto lives = [&](const Item* item) { return item->stamp().lives_at(now_); };
  return hold != nullptr && std::ranges::any_of(hold->items(), lives) ? hold : nullptr;
}

void Call::add() {
  core::ItemView fields{.key = hint_.key,
                        .value = op_.value,
                        .sort_key = core::SortKey::of(op_.sort_key.number),
                        .deadline = deadline_for(core::Stamp::dead())};
  Queue::Place place = find<Queue>();
  // A caller may have chosen the very id that was made.
  while (op_.key.empty() && place.item != nullptr) {
    place = find<Queue>(fields.key = space_.serials.next_id(op_, now_, space_.id));
  }
  if (place.lives_at(now_)) return;
  const bool lasts = fields.deadline > now_;
  if (lasts && !has_room({1, std::ssize(fields.value)})) return;

  result_.done = true;
  result_.text = fields.key;
  result_.etag = fields.etag = space_.serials.next_etag(now_);
  result_.deadline = fields.deadline;
  if (!lasts) return;
  items_of<Queue>(piece_.create()).put(context_, place, fields, now_);
  effects_.put(fields, now_);
  announce_queue();
}

void Call::read() {
  auto& queue = items<Queue>();
  queue.settle(now_);
  std::vector<Item*>& chosen = space_.chosen;
  chosen.clear();
  const std::int64_t visible = queue.visible().live().items;
  if (op_.verb == Verb::Read && visible < (op_.all ? std::max(op_.count, 1U) : 1)) {
    result_.status = Status::NoItemFound;
    result_.count = visible;
    return;
  }
  queue.visible().collect_from({}, op_.count, chosen);
  const std::size_t count = chosen.size();

  if (op_.verb == Verb::Read && count > 0) {
    result_.receipt = op_.receipt ? op_.receipt : space_.serials.next_receipt();
    for (Item* item : chosen) {
      ++Queue::state_of(*item).deliveries;
      if (op_.hide == 0) effects_.show(*item);
    }
    if (op_.hide > 0) hide_chosen(result_.receipt);
  }
  space_.items.clear();
  for (Item* item : std::span(chosen).first(count)) space_.items.push_back(Queue::view(*item));
  give_items();
}

// A receipt that hides items here already keeps them.
void Call::hide_chosen(Receipt receipt) {
  auto& queue = items<Queue>();
  std::vector<Item*>& chosen = space_.chosen;
  bool broken = false;
  if (core::Hold* earlier = queue.find_hold(hold_of(receipt))) {
    chosen.insert(chosen.end(), earlier->items().begin(), earlier->items().end());
    broken = earlier->broken;
  }
  core::Hold& hold = *queue.hide(context_, hold_of(receipt), hidden_until(), chosen);
  hold.broken = broken;
  effects_.hold(hold);
}

Millis Call::hidden_until() const { return std::min(now_ + op_.hide, core::kLastDeadline); }

void Call::end_hold() {
  core::Hold* hold = live_hold(op_.receipt);
  if (hold == nullptr) return;
  auto& queue = items<Queue>();
  const auto lives = [&](const Item* item) { return item->stamp().lives_at(now_); };
  const bool removes = op_.verb == Verb::Remove;
  const bool broken = hold->broken;
  if (removes && op_.all && (broken || !std::ranges::all_of(hold->items(), lives))) return;

  if (removes && op_.ids.empty()) {
    result_.count = std::ranges::count_if(hold->items(), lives);
    for (const Item* item : hold->items()) effects_.erase(item->key());
    return queue.erase(context_, *hold);
  }

  std::size_t held = hold->size;
  const auto end = [&](Item& item) {
    --held;
    result_.count += lives(&item) ? 1 : 0;
    if (removes) {
      effects_.erase(item.key());
      return queue.erase(context_, item);
    }
    Queue::State& state = Queue::state_of(item);
    if (op_.uncount && state.deliveries > 0) --state.deliveries;
    queue.show(context_, item);
    effects_.show(item);
  };
  while (op_.ids.empty() && held > 0) end(*hold->items().back());
  for (const std::string_view id : op_.ids) {
    const Queue::Place place = find<Queue>(id);
    if (held > 0 && place.lives_at(now_) && Queue::state_of(*place.item).hold == hold) {
      end(*place.item);
    }
  }

  if (result_.count == 0) return;
  if (held > 0) {
    // What a reader removes itself is not lost to it.
    hold->broken = broken;
    effects_.hold(*hold);
  }
  if (!removes) announce_queue();
}

void Call::extend() {
  core::Hold* hold = live_hold(op_.receipt);
  if (hold == nullptr) return;
  result_.count = std::ranges::count_if(
      hold->items(), [&](const Item* item) { return item->stamp().lives_at(now_); });
  items<Queue>().extend(*hold, hidden_until());
  effects_.hold(*hold);
  return_hidden();
}

void Call::cancel() {
  const Queue::Place place = find<Queue>();
  if (!place.lives_at(now_)) return;
  result_.count = 1;
  items<Queue>().erase(context_, place);
  effects_.erase(op_.key);
}

}  // namespace mayfly::engine
