#include "core/segment.h"

#include <algorithm>
#include <type_traits>

namespace mayfly::core {
namespace {

// An overflow count that gets here has lost track, and stays.
constexpr std::uint8_t kSaturated = UINT8_MAX;

// An empty entry never expires, so settling needs no look at the tags.
template <class Slot>
void vacate(Slot& slot) {
  if constexpr (std::is_same_v<Slot, Entry>) slot.stamp = Stamp(kLastDeadline, 0);
}

}  // namespace

template <class Slot>
Segment<Slot>* Segment<Slot>::make(Heap& heap, std::size_t slots, unsigned depth) {
  constexpr std::size_t kGroupBytes = kStride + kWidth * sizeof(Slot);
  const bool narrow = slots < kWidth;
  auto* segment = heap.make<Segment>(narrow ? std::max(slots * (1 + sizeof(Slot)), kStride)
                                            : (slots + kWidth - 1) / kWidth * kGroupBytes);
  // Whatever the allocator rounded up is put to use.
  const std::size_t room = heap.usable_size(segment) - sizeof(Segment);
  segment->capacity = static_cast<std::uint32_t>(
      narrow ? std::min<std::size_t>(room / (1 + sizeof(Slot)), kWidth - 1)
             : room / kGroupBytes * kWidth);
  segment->depth = static_cast<std::uint8_t>(depth);
  std::fill_n(segment->control(), segment->groups() * kStride, 0);
  for (Slot& slot : segment->slots()) vacate(slot);
  return segment;
}

template <class Slot>
void Segment<Slot>::insert(std::uint64_t hash, const Slot& slot) {
  std::uint32_t group = home(hash);
  unsigned vacant = 0;
  for (; (vacant = match(group, 0)) == 0; group = next(group)) {
    if (overflow(group) != kSaturated) ++overflow(group);
  }
  *slot_at(group, vacant) = slot;
  control()[group * kStride + static_cast<unsigned>(std::countr_zero(vacant))] = tag_of(hash);
  ++size;
}

template <class Slot>
void Segment<Slot>::erase(std::uint64_t hash, Slot* slot) {
  const auto index = static_cast<std::uint32_t>(slot - slots().data());
  for (std::uint32_t group = home(hash); group != index / kWidth; group = next(group)) {
    if (overflow(group) != kSaturated) --overflow(group);
  }
  control()[index + index / kWidth] = 0;
  vacate(*slot);
  --size;
}

template class Segment<Ref>;
template class Segment<Entry>;

}  // namespace mayfly::core
