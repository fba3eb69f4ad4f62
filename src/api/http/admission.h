#pragma once

#include <string_view>

#include "api/http/exchange.h"
#include "api/http/routes.h"

namespace mayfly::http {

// Decides on a request from its head alone: finds its route, decodes its parameters and `query`,
// and checks its key. False: it is refused, and the response says why.
bool admit(const Routes& routes, std::string_view query, Exchange& exchange);

}  // namespace mayfly::http
