#pragma once

#include <span>

#include "base/buffer.h"
#include "core/item_view.h"
#include "engine/piece_id.h"

// Items as Open Cloud shows them. `structure` gives the universe, kind and name.
namespace mayfly::open_cloud {

// `cloud/v2/universes/1/memory-store/`
void append_store_path(Buffer& out, std::uint64_t universe);

void append_item(Buffer& out, const engine::PieceId& structure, const core::ItemView& item);

// As a JSON array.
void append_items(Buffer& out, const engine::PieceId& structure,
                  std::span<const core::ItemView> items);

}  // namespace mayfly::open_cloud
