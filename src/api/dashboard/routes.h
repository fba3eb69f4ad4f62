#pragma once

#include "api/http/routes.h"

namespace mayfly::observe {
class Monitor;
}

// The dashboard, what it calls, and /metrics. A key travels in a header and never in a cookie, so
// no other site can make a browser send it.
namespace mayfly::dashboard {

void add_page_routes(http::Routes& routes);
void add_usage_routes(http::Routes& routes, observe::Monitor& monitor);
void add_item_routes(http::Routes& routes, observe::Monitor& monitor);
void add_alert_routes(http::Routes& routes, observe::Monitor& monitor);
void add_receiver_routes(http::Routes& routes, observe::Monitor& monitor);

inline void add_routes(http::Routes& routes, observe::Monitor& monitor) {
  add_page_routes(routes);
  add_usage_routes(routes, monitor);
  add_item_routes(routes, monitor);
  add_alert_routes(routes, monitor);
  add_receiver_routes(routes, monitor);
}

}  // namespace mayfly::dashboard
