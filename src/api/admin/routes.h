#pragma once

#include "api/http/routes.h"

// What the command line and the dashboard manage a server through. Universe ids travel as strings,
// which JavaScript does not round.
namespace mayfly::admin {

void add_key_routes(http::Routes& routes);
void add_universe_routes(http::Routes& routes);

// Each request does a few milliseconds of work, and the caller carries on from where it stopped.
void add_export_route(http::Routes& routes);
void add_import_route(http::Routes& routes);

}  // namespace mayfly::admin
