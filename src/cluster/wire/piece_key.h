#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/piece_id.h"

namespace mayfly::cluster {

inline constexpr unsigned kSlots = 16384;

// The Valkey key of a piece, such as `mayfly{}123:live:SM:0:scores`. Part of the stored format.
//
// The empty braces make Valkey hash the whole key, whatever braces the name holds. Only the system
// scope has a hash tag: with all of it on one shard, no other shard's death holds up a revocation.
std::string key_of(const engine::PieceId& piece);

// The name borrows from `key`.
std::optional<engine::PieceId> piece_named(std::string_view key);

std::uint16_t slot_of(std::string_view key);

}  // namespace mayfly::cluster
