#include "api/dashboard/assets.h"
#include "api/dashboard/routes.h"

namespace mayfly::dashboard {
namespace {

constexpr std::string_view kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

void add_asset(http::Routes& routes, std::string_view path, std::string_view summary,
               std::string_view type, std::string_view bytes) {
  const auto serve = [type, bytes](http::Exchange& exchange) {
    http::Response& response = exchange.response;
    response.content_type = type;
    response.add_header("content-security-policy", kPolicy);
    response.add_header("cross-origin-opener-policy", "same-origin");
    response.add_header("referrer-policy", "no-referrer");
    response.body.append(bytes);
    return Task<>();
  };
  routes.add({.pattern = path, .access = http::Access::Open, .summary = summary, .handler = serve});
}

}  // namespace

void add_page_routes(http::Routes& routes) {
  add_asset(routes, "/", "The dashboard.", "text/html; charset=utf-8", kPage);
  add_asset(routes, "/app.js", "The dashboard's script.", "text/javascript; charset=utf-8",
            kScript);
  add_asset(routes, "/app.css", "The dashboard's styles.", "text/css; charset=utf-8", kStyles);
  add_asset(routes, "/icon.svg", "The dashboard's icon.", "image/svg+xml", kIcon);
}

}  // namespace mayfly::dashboard
