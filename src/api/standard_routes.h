#pragma once

#include <functional>

#include "api/http/routes.h"

namespace mayfly::api {

// The batch, Open Cloud, keys and universes, health, and /openapi.json, which also describes the
// routes that are added later. `routes` must then stay where it is. Any thread may call `ready`.
void add_standard_routes(http::Routes& routes, std::function<bool()> ready);

}  // namespace mayfly::api
