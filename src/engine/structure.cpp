#include "engine/structure.h"

#include <algorithm>
#include <array>

#include "core/hash.h"

namespace mayfly::engine {

Structure* Structure::make(core::Heap& heap, Kind kind, std::string_view name) {
  static_assert(sizeof(Structure) == 56, "the name must start in the last bytes, with none unused");
  auto* structure = heap.make<Structure>(std::max(name.size(), kNameInside) - kNameInside);
  structure->kind = kind;
  structure->name_size_ = static_cast<std::uint16_t>(name.size());
  name.copy(reinterpret_cast<char*>(structure + 1) - kNameInside, name.size());
  return structure;
}

std::uint64_t Structure::hash_of(Kind kind, std::string_view name, std::uint64_t seed) {
  return core::hash_of(name, seed + static_cast<std::uint64_t>(kind));
}

void Structure::set_piece(core::Heap& heap, unsigned index, Piece* piece) {
  std::array<Piece*, kMaxShards> all;
  std::size_t count = 0;
  const std::uint64_t wanted = present() ^ std::uint64_t{1} << index;
  for (std::uint64_t left = wanted; left != 0; left &= left - 1) {
    const auto one = static_cast<unsigned>(std::countr_zero(left));
    all[count++] = one == index ? piece : this->piece(one);
  }

  if (only_ == kSeveral) heap.release(&several());
  if (count <= 1) {
    only_ = count == 0 ? kNone : static_cast<std::uint8_t>(std::countr_zero(wanted));
    pieces_ = count == 0 ? nullptr : all.front();
    return;
  }
  only_ = kSeveral;
  pieces_ = heap.make<Several>(count * sizeof(core::Packed<Piece*>));
  several().present = wanted;
  std::copy_n(all.begin(), count, several().pieces());
}

}  // namespace mayfly::engine
