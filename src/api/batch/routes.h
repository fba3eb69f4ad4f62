#pragma once

#include "api/http/routes.h"

namespace mayfly::batch {

void add_routes(http::Routes& routes);

}  // namespace mayfly::batch
