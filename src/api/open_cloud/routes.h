#pragma once

#include "api/http/routes.h"

// The start of each route's pattern. Literals can only be joined by the preprocessor.
#define MAYFLY_MEMORY_STORE "/cloud/v2/universes/{universe}/memory-store"

// The memory store routes of Roblox's Open Cloud v2.
namespace mayfly::open_cloud {

void add_map_routes(http::Routes& routes);
void add_queue_routes(http::Routes& routes);
void add_flush_routes(http::Routes& routes);

}  // namespace mayfly::open_cloud
