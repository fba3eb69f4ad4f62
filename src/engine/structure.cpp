#include "engine/structure.h"

#include <algorithm>
#include <array>

#include "core/hash.h"

namespace mayfly::engine {

Structure* Structure::make(core::Heap& heap, Kind kind, std::string_view name) {
  auto* structure = heap.make<Structure>(name.size());
  structure->kind = kind;
  structure->name_size_ = static_cast<std::uint16_t>(name.size());
  name.copy(reinterpret_cast<char*>(structure + 1), name.size());
  return structure;
}

std::uint64_t Structure::hash_of(Kind kind, std::string_view name, std::uint64_t seed) {
  return core::hash_of(name, seed + static_cast<std::uint64_t>(kind));
}

void Structure::set_piece(core::Heap& heap, unsigned index, Piece* piece) {
  std::array<Piece*, kMaxShards> all;
  std::size_t count = 0;
  const std::uint64_t wanted = present_ ^ std::uint64_t{1} << index;
  for (std::uint64_t left = wanted; left != 0; left &= left - 1) {
    const auto one = static_cast<unsigned>(std::countr_zero(left));
    all[count++] = one == index ? piece : this->piece(one);
  }

  if (std::popcount(present_) > 1) heap.release(static_cast<void*>(pieces_));
  present_ = wanted;
  if (count <= 1) {
    only_ = count == 1 ? all.front() : nullptr;
    return;
  }
  pieces_ = static_cast<Piece**>(heap.allocate(count * sizeof(Piece*)));
  std::copy_n(all.begin(), count, pieces_);
}

}  // namespace mayfly::engine
