#pragma once

#include <cstdint>
#include <string_view>

#include "core/queue.h"
#include "engine/codec.h"
#include "engine/once_log.h"
#include "engine/piece_id.h"

namespace mayfly::engine {

// The first byte of each record. The numbers are stored; docs/effects.md has the layouts.
enum class Effect : std::uint8_t {
  Piece = 1,  // names the piece that the records after it change
  Put,
  Delete,
  Deadline,
  Hold,
  Show,
  Clear,
  Shards,
  Once,
  Flush,
  Floor,
};

// Encodes effects. Without a buffer it does nothing.
class EffectWriter {
 public:
  explicit EffectWriter(Buffer* out) : out_(out) {}

  // Names the piece of the effects that follow, if any do. `piece` must outlive them.
  void select(const PieceId& piece, std::uint32_t seed) {
    piece_ = &piece;
    seed_ = seed;
    announced_ = false;
  }

  // `added` counts only in a queue.
  void put(const core::ItemView& item, Millis added = 0);
  void erase(std::string_view key);
  void deadline(std::string_view key, Millis deadline);
  void hold(core::Hold& hold);
  // The item is visible.
  void show(core::Item& item);
  void clear();
  void shards(unsigned count);
  void once(const OnceRecord& record);

  // These need no piece.
  void flush(ScopeId scope);
  void floor(std::uint64_t etag);

 private:
  // False if effects are not wanted.
  bool begin();

  Buffer* out_;
  const PieceId* piece_ = nullptr;
  std::uint32_t seed_ = 0;
  bool announced_ = false;
};

}  // namespace mayfly::engine
