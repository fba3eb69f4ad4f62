#include "fuzz/http_site.h"

namespace mayfly::testing {
namespace {

// Of the member `name` of a valid object.
std::optional<std::size_t> count_elements(std::string_view object, std::string_view name) {
  Arena arena;
  std::size_t count = 0;
  const auto problem = json::for_each_member(object, arena, [&](auto member, auto value) {
    if (member == name) json::for_each_element(value, [&count](auto) { ++count; });
  });
  return problem.empty() ? std::optional(count) : std::nullopt;
}

}  // namespace

// The input is the body of a batch, which is sent twice under one Idempotency-Key.
void fuzz(std::string_view input) {
  HttpSite site;
  for (int round = 0; round < 2; ++round) {
    site.exchange.request = {.method = http::Method::Post,
                             .path = "/v1/batch",
                             .body = input,
                             .headers = {{"idempotency-key", "retry"}}};
    require(site.admit(""), "the admin key is accepted");
    site.handle();
    site.check_response();
    if (site.exchange.response.code != 200) return;
    const auto commands = count_elements(input, "commands");
    const auto results = count_elements(site.exchange.response.body.view(), "results");
    require(!commands || !results || commands == results, "each command has one result");
  }
}

}  // namespace mayfly::testing
