#include "engine/listing.h"

namespace mayfly::engine {

using core::HashMap;
using core::Queue;
using core::SortedMap;

void Listing::read(std::string_view place, std::size_t count, Millis now,
                   std::vector<core::ItemView>& out, std::vector<Millis>* added) const {
  if (kind == Kind::HashMap) return items_of<HashMap>(piece).list(place, count, now, out);
  if (kind == Kind::SortedMap) {
    auto& map = items_of<SortedMap>(piece);
    if (by_hash) return map.list_by_hash(context, place, count, now, out);
    map.settle(now);
    return map.list(context, place, count, out);
  }

  auto& queue = items_of<Queue>(piece);
  queue.settle(now);
  std::vector<core::Item*>& items = context.scratch();
  queue.list(place, count, items);
  for (core::Item* item : items) {
    out.push_back(Queue::view(*item));
    if (added != nullptr) added->push_back(Millis{Queue::state_of(*item).added});
  }
}

std::string Listing::place_after(const core::ItemView& item) const {
  if (kind == Kind::HashMap) return items_of<HashMap>(piece).cursor_after(item);
  if (kind == Kind::Queue) return Queue::cursor_after(item);
  return by_hash ? SortedMap::hash_cursor_after(context, item) : SortedMap::cursor_after(item);
}

}  // namespace mayfly::engine
