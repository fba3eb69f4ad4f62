#pragma once

#include "api/http/admission.h"
#include "api/standard_routes.h"
#include "base/json.h"
#include "fuzz/fresh_store.h"
#include "fuzz/fuzz.h"
#include "policy/session.h"

namespace mayfly::testing {

// A fresh store behind the real routes, with no socket. Every request gets the admin key.
class HttpSite : private FreshStore {
 public:
  // False: the response is a refusal.
  bool admit(std::string_view query) {
    exchange.response = {};
    exchange.request.headers.push_back({"x-api-key", kSecret});
    return http::admit(routes(), query, exchange);
  }

  void handle() {
    const Task<> handler = exchange.route->handler(exchange);
    router_.tick();
    if (!handler.done()) clock_.advance(25 * kSecond);
    router_.tick();
    store_->commit();
    require(handler.done(), "a request ends within 25 s");
  }

  void check_response() const {
    require(exchange.response.code < 500, "no input is a fault of the server");
    const std::string_view body = exchange.response.body.view();
    const std::string_view problem = body.empty() ? "" : json::problem_in(body);
    // A value may be as deep as the limit before the response wraps it.
    require(problem.empty() || problem.find("nested") != problem.npos, "a response is JSON");
  }

 private:
  static const http::Routes& routes() {
    static http::Routes all;
    if (all.all().empty()) api::add_standard_routes(all, [] { return true; });
    return all;
  }

  policy::Context context_{registry_, router_};
  policy::Session session_{context_};

 public:
  http::Exchange exchange{context_, session_};
};

}  // namespace mayfly::testing
