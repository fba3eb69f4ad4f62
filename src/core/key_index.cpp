#include "core/key_index.h"

#include <array>

namespace mayfly::core {

void KeyIndex::insert(Context& context, std::uint64_t hash, Item* item) {
  HashIndex::insert(context.heap, {Item::hash, context.seed}, hash, item);
}

void KeyIndex::discard(Context& context, std::span<Item* const> items) {
  std::array<std::uint64_t, 32> hashes;
  while (!items.empty()) {
    const auto batch = items.first(std::min(items.size(), hashes.size()));
    items = items.subspan(batch.size());
    for (std::size_t index = 0; index < batch.size(); ++index) {
      prefetch_tags(hashes[index] = Item::hash(batch[index], context.seed));
    }
    for (std::size_t index = 0; index < batch.size(); ++index) prefetch_slot(hashes[index]);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Item* item = batch[index];
      Ref* slot = HashIndex::find(hashes[index], [&](const void* one) { return one == item; });
      if (slot != nullptr) erase(context.heap, {Item::hash, context.seed}, hashes[index], slot);
      context.heap.release(item);
    }
  }
}

}  // namespace mayfly::core
