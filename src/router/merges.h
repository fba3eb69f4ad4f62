#pragma once

#include <cstdint>

#include "router/parts.h"

// Commands over several pieces, each given Parts that have been admitted if they need to be.
namespace mayfly::router {

// Size, Count and Clear, and the commands on a receipt, whose `pieces` have a bit each.
Task<engine::OwnedResult> sum_counts(Parts& parts, std::uint64_t pieces = ~std::uint64_t{0});
Task<engine::OwnedResult> list_page(Parts& parts);

Task<engine::OwnedResult> merge_range(Parts& parts);
Task<engine::OwnedResult> merge_slice(Parts& parts);
// Rank and Around.
Task<engine::OwnedResult> merge_around(Parts& parts);

Task<engine::OwnedResult> gather_peek(Parts& parts);
// `paid` units have been charged already, when the read began to wait.
Task<engine::OwnedResult> gather_read(Parts& parts, std::uint32_t paid);
// Undoes a read whose items will reach nobody.
Task<> hand_back(Parts& parts, engine::Receipt receipt, std::uint64_t shards);

engine::OwnedResult bad_cursor();

}  // namespace mayfly::router
