#pragma once

#include "api/http/exchange.h"
#include "base/task.h"
#include "engine/piece_id.h"

// The handlers for both kinds of map.
namespace mayfly::open_cloud {

Task<> create_item(http::Exchange& exchange, engine::Kind kind);
Task<> get_item(http::Exchange& exchange, engine::Kind kind);
Task<> update_item(http::Exchange& exchange, engine::Kind kind);
Task<> delete_item(http::Exchange& exchange, engine::Kind kind);

Task<> list_sorted_map(http::Exchange& exchange);
Task<> list_hash_map(http::Exchange& exchange);
Task<> batch_get(http::Exchange& exchange);

}  // namespace mayfly::open_cloud
