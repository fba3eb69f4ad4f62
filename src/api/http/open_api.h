#pragma once

#include "api/http/routes.h"
#include "base/buffer.h"

namespace mayfly::http {

// Describes `routes` in OpenAPI 3.0.
void append_open_api(Buffer& out, const Routes& routes);

}  // namespace mayfly::http
