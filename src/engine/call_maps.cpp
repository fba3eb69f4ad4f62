// The verbs of hash maps and sorted maps.
#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "engine/call.h"

namespace mayfly::engine {
namespace {

using core::HashMap;
using core::SortedMap;
using core::SortKey;

constexpr std::string_view kOtherEtag = "the item has changed: its etag is not the one given";
constexpr std::string_view kNotFinite = "delta would make a number too large to hold";

template <class Place>
std::uint64_t etag_at(const Place& place, Millis now) {
  return place.lives_at(now) ? place.item->etag() : 0;
}

}  // namespace

template <class Map>
void Call::perform_on_map() {
  switch (op_.verb) {
    case Verb::Get:
      return give_item<Map>(find<Map>());
    case Verb::Set:
      return set<Map>();
    case Verb::CompareSet:
      return compare_set<Map>();
    case Verb::Delete:
    case Verb::Touch:
      return change_existing<Map>();
    case Verb::Increment:
      return std::is_same_v<Map, HashMap> ? increment_value() : increment_sort_key();
    default:
      if (std::is_same_v<Map, HashMap>) return refuse_verb();
      return op_.verb == Verb::MultiCompareSet ? compare_set_many() : read_in_order();
  }
}

template void Call::perform_on_map<HashMap>();
template void Call::perform_on_map<SortedMap>();

template <class Map>
void Call::give_item(const Map::Place& place) {
  if (!place.lives_at(now_)) return;
  space_.item = Map::view(place);
  result_.items = {&space_.item, 1};
}

template <class Map>
core::Tally Call::growth_of(const Map::Place& place, const core::ItemView& fields) const {
  const core::Tally comes{1, static_cast<std::int64_t>(Map::weight_of(fields))};
  return (fields.deadline > now_ ? comes : core::Tally{}) -
         (place.lives_at(now_) ? place.stamp.tally() : core::Tally{});
}

// Puts the item under a new etag or, if its deadline has come, leaves the key absent.
template <class Map>
void Call::write(const Map::Place& place, core::ItemView& fields) {
  result_.done = true;
  result_.etag = fields.etag = space_.serials.next_etag(now_);
  result_.deadline = fields.deadline;
  if (fields.deadline > now_) {
    items_of<Map>(piece_.create()).put(context_, place, fields);
    effects_.put(fields);
  } else if (place.lives_at(now_)) {
    items<Map>().erase(context_, place);
    effects_.erase(fields.key);
  }
}

template <class Map>
void Call::store(const Map::Place& place, std::string_view value, const SortKey& sort_key) {
  core::ItemView fields{
      .key = op_.key, .value = value, .sort_key = sort_key, .deadline = deadline_for(place.stamp)};
  if (has_room(growth_of<Map>(place, fields))) write<Map>(place, fields);
}

template <class Map>
void Call::set() {
  const auto place = find<Map>();
  const bool replaces = place.lives_at(now_);
  if (op_.condition == Condition::IfPresent) {
    if (!replaces) return;
  } else if (replaces && op_.condition != Condition::Always) {
    const SortKey held = Map::view(place).sort_key;
    const bool higher = op_.condition == Condition::IfHigher;
    if (higher ? op_.sort_key <= held : op_.sort_key >= held) return;
  }
  store<Map>(place, op_.value, op_.sort_key);
  if (!result_.done) return;
  result_.count = replaces ? 1 : 0;
  result_.units += op_.count;
}

template <class Map>
void Call::compare_set() {
  const auto place = find<Map>();
  if (etag_at(place, now_) == op_.etag) {
    store<Map>(place, op_.value, op_.sort_key);
    if (std::is_same_v<Map, SortedMap> && result_.done && !op_.standalone) result_.units = 0;
    return;
  }
  give_item<Map>(place);
  const bool is_there = place.lives_at(now_);
  result_.status = is_there ? Status::DataUpdateConflict : Status::NoItemFound;
  result_.text = is_there ? kOtherEtag : "the item is not there";
}

template <class Map>
void Call::change_existing() {
  const auto place = find<Map>();
  if (!place.lives_at(now_)) return;
  if (op_.etag != 0 && op_.etag != place.item->etag()) {
    result_.status = Status::DataUpdateConflict;
    result_.text = kOtherEtag;
    return;
  }
  result_.count = 1;
  if (op_.verb == Verb::Touch) {
    result_.etag = place.item->etag();
    result_.deadline = deadline_for(place.stamp);
  }
  if (result_.deadline <= now_) {
    items<Map>().erase(context_, place);
    return effects_.erase(op_.key);
  }
  items<Map>().set_deadline(place, result_.deadline);
  if (space_.scopes.commons.options.touch_as_put) return effects_.put(Map::view(place));
  effects_.deadline(op_.key, result_.deadline);
}

void Call::increment_value() {
  const auto place = find<HashMap>();
  const auto held = place.lives_at(now_) ? json::read_number(json::trim(place.item->value())) : 0.0;
  if (!held) {
    refuse(Status::InvalidRequest,
           "the value of key " + quoted_for_message(op_.key) + " is not a number");
    return;
  }
  const double sum = *held + op_.delta;
  if (!std::isfinite(sum)) {
    refuse(Status::InvalidRequest, std::string(kNotFinite));
    return;
  }
  if (sum < op_.min || sum > op_.max) return;
  char digits[json::kMaxNumberSize];
  const std::string_view value(digits, json::put_number(digits, sum));
  if (fits_item(op_.key, value, {})) store<HashMap>(place, value, {});
  if (result_.done) result_.number = sum;
}

void Call::increment_sort_key() {
  const auto place = find<SortedMap>();
  const SortKey held = place.lives_at(now_) ? SortedMap::view(place).sort_key : SortKey{};
  const double sum = held.number + op_.delta;
  if (held.type == SortKey::Type::String) {
    refuse(Status::InvalidRequest,
           "the sort key of key " + quoted_for_message(op_.key) + " is a string, not a number");
  } else if (!std::isfinite(sum)) {
    refuse(Status::InvalidRequest, std::string(kNotFinite));
  } else {
    store<SortedMap>(place, op_.value, SortKey::of(sum));
    if (result_.done) result_.number = sum;
  }
}

void Call::compare_set_many() {
  const auto fields_of = [&](const Step& step, const SortedMap::Place& place) {
    return core::ItemView{.key = step.key,
                          .value = step.value,
                          .sort_key = step.sort_key,
                          .deadline = step.value.empty() ? now_ : deadline_for(place.stamp)};
  };
  result_.units = std::max(static_cast<std::uint32_t>(op_.steps.size()), 1U);
  core::Tally growth;
  for (const Step& step : op_.steps) {
    const auto place = find<SortedMap>(step.key);
    if (etag_at(place, now_) != step.etag) {
      refuse(Status::DataUpdateConflict,
             "the etag of key " + quoted_for_message(step.key) + " is not the one given");
      return;
    }
    growth += growth_of<SortedMap>(place, fields_of(step, place));
  }
  if (!has_room(growth)) return;
  result_.done = true;
  for (const Step& step : op_.steps) {
    const auto place = find<SortedMap>(step.key);
    core::ItemView fields = fields_of(step, place);
    write<SortedMap>(place, fields);
  }
}

void Call::count_between() {
  const auto count = [&](const SortedMap& map) {
    result_.count += static_cast<std::int64_t>(map.between(op_.lower, op_.upper).size());
  };
  count(items<SortedMap>());
  if (!op_.all) return;
  for_other_pieces(
      [&](const PieceId&, OpenPiece& shard) { count(items_of<SortedMap>(*shard.get())); });
}

// How many items of the map's other shards are ahead of `position`.
std::size_t Call::rank_in_other_shards(std::string_view position) {
  std::size_t ahead = 0;
  for_other_pieces([&](const PieceId&, OpenPiece& shard) {
    const std::size_t below = items_of<SortedMap>(*shard.get()).order().rank_of(position);
    ahead += op_.descending ? static_cast<std::size_t>(shard.live().items) - below : below;
  });
  return ahead;
}

void Call::read_in_order() {
  auto& map = items<SortedMap>();
  map.settle(now_);
  if (op_.verb == Verb::Count) return count_between();
  const SortedMap::Ranks within = map.between(op_.lower, op_.upper);

  // Both are counted in the direction asked for.
  std::size_t skipped = 0;
  std::size_t count = op_.count;
  if (op_.verb == Verb::Slice) {
    skipped = static_cast<std::size_t>(std::max<std::int64_t>(op_.rank, 1) - 1);
  } else if (op_.verb == Verb::Rank || op_.verb == Verb::Around) {
    const auto place = find<SortedMap>();
    if (!place.lives_at(now_)) return;
    const std::size_t ascending = map.order().rank_of(place.item);
    const std::size_t ahead = op_.descending ? within.size() - 1 - ascending : ascending;
    const std::size_t before =
        op_.verb == Verb::Rank ? 0 : std::min<std::size_t>(op_.before, ahead);
    skipped = ahead - before + (op_.all ? rank_in_other_shards(place.item->position()) : 0);
    count += before + 1;
    result_.done = true;
    result_.count = static_cast<std::int64_t>(skipped + 1);
    if (op_.verb == Verb::Rank) return;
  } else if (op_.verb != Verb::Range) {
    return refuse_verb();
  }

  skipped = std::min(skipped, within.size());
  count = std::min(count, within.size() - skipped);
  const std::size_t first = op_.descending ? within.end - skipped - count : within.begin + skipped;
  space_.items.clear();
  map.read(context_, {first, first + count}, op_.descending, space_.items);
  give_items();
}

}  // namespace mayfly::engine
