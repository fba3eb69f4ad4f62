#include <cmath>

#include "api/admin/routes.h"
#include "api/http/members.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "policy/session.h"

namespace mayfly::admin {
namespace {

using policy::Key;

void write_key(json::Writer& out, const Key& key, Millis skew) {
  out.object().key("name").string(key.name).key("universe").string(std::to_string(key.universe));
  out.key("scopes").array();
  if (key.live) out.string("live");
  if (key.test) out.string("test");
  out.end_array().key("rights").array();
  for (const std::string_view right : policy::names_of(key.rights)) out.string(right);
  out.end_array().key("created").integer(key.created + skew).key("expires");
  key.expires == kNever ? out.null() : out.integer(key.expires + skew);
  out.key("lastUsed");
  key.last_used == 0 ? out.null() : out.integer(key.last_used + skew);
  out.end_object();
}

Task<> list(http::Exchange& exchange) {
  json::Writer out(exchange.response.body);
  out.object().key("keys").array();
  for (const Key& key : exchange.context.registry.keys()) {
    write_key(out, key, exchange.context.router.clock().skew());
  }
  out.end_array().end_object();
  return {};
}

// Gives each string of the member `name`, a non-empty array, to `take`, until that fails.
Expected<> for_each_name(const http::Members& body, const std::string& name, Arena& arena,
                         const std::function<Expected<>(std::string_view)>& take) {
  const Expected<> malformed = invalid(name + " must be an array of one or more strings");
  Expected<> outcome;
  bool any = false;
  const std::string_view problem = json::for_each_element(body.given(name), [&](auto element) {
    const auto text = json::read_string(element, arena);
    if (outcome) outcome = text ? take(*text) : malformed;
    any = true;
  });
  return problem.empty() && any ? outcome : malformed;
}

Expected<> read_scopes(const http::Members& body, Arena& arena, Key& key) {
  if (body.given("scopes").empty()) return {};
  key.live = key.test = false;
  return for_each_name(body, "scopes", arena, [&key](std::string_view scope) -> Expected<> {
    const auto named = engine::scope_named(scope);
    if (!named) {
      return invalid("a scope is live or test, not " + quoted_for_message(scope));
    }
    (named == engine::Scope::Live ? key.live : key.test) = true;
    return {};
  });
}

Expected<> read_rights(const http::Members& body, Arena& arena, Key& key) {
  if (body.given("rights").empty()) return {};
  key.rights = 0;
  return for_each_name(body, "rights", arena, [&key](std::string_view name) {
    return policy::rights_named(name).map([&key](command::Rights rights) { key.rights |= rights; });
  });
}

Expected<> read_expiry(const http::Members& body, Millis now, Key& key) {
  constexpr double kMostSeconds = 100.0 * 365 * kDay / kSecond;
  if (body.given("expiresIn").empty()) return {};
  const double seconds = json::read_number(body.given("expiresIn")).value_or(0);
  if (seconds <= 0 || seconds > kMostSeconds) {
    return invalid("expiresIn must be a number of seconds, above 0 and within 100 years");
  }
  key.expires = now + static_cast<Millis>(std::ceil(seconds * kSecond));
  return {};
}

Expected<Key> read_key(const http::Members& body, http::Exchange& exchange) {
  Arena& arena = exchange.arena;
  const auto name = body.string("name").value_or(std::nullopt);
  if (!name) return invalid("name is required, as a string");
  const std::string_view given = body.given("universe");
  const auto universe = read_unsigned(json::read_string(given, arena).value_or(given));
  if (!universe) return invalid("universe is required, as a whole number below 2^64");

  Key key{.name = std::string(*name), .universe = *universe};
  return body.allow_only({"name", "universe", "scopes", "rights", "expiresIn"})
      .and_then([&] { return read_scopes(body, arena, key); })
      .and_then([&] { return read_rights(body, arena, key); })
      .and_then([&] { return read_expiry(body, exchange.context.router.clock().now(), key); })
      .map([&] { return key; });
}

void respond_with_secret(http::Exchange& exchange, std::string_view secret) {
  json::Writer(exchange.response.body).object().key("key").string(secret).end_object();
}

Task<> create(http::Exchange& exchange) {
  const auto body = http::Members::of(exchange.request.body, exchange.arena);
  if (!body) co_return exchange.fail(body.error());
  const auto key = read_key(*body, exchange);
  if (!key) co_return exchange.fail(key.error());
  const auto secret = co_await exchange.context.registry.create_key(exchange.context.router, *key);
  if (!secret) co_return exchange.fail(secret.error());
  respond_with_secret(exchange, *secret);
}

Task<> revoke(http::Exchange& exchange) {
  const std::string name(exchange.request.parameter("name"));
  const auto revoked = co_await exchange.context.registry.revoke_key(exchange.context.router, name);
  if (!revoked) co_return exchange.fail(revoked.error());
  exchange.response.body.append("{}");
}

Task<> replace_admin_key(http::Exchange& exchange) {
  const auto given =
      http::Members::of(exchange.request.body, exchange.arena).and_then([](const auto& body) {
        return body.allow_only({"key"}).and_then([&body] { return body.string("key"); });
      });
  if (!given) co_return exchange.fail(given.error());
  const std::string secret = *given ? std::string(**given) : policy::make_secret();
  const auto replaced =
      co_await exchange.context.registry.replace_admin_key(exchange.context.router, secret);
  if (!replaced) co_return exchange.fail(replaced.error());
  respond_with_secret(exchange, secret);
}

}  // namespace

void add_key_routes(http::Routes& routes) {
  routes.add({.pattern = "/v1/admin/keys",
              .summary = "Lists the keys, without their secrets.",
              .handler = list});
  routes.add({.method = http::Method::Post,
              .pattern = "/v1/admin/keys",
              .summary = "Creates a key, and shows its secret this once.",
              .example_body = R"({"name":"lobby","universe":"123","scopes":["live"],)"
                              R"("rights":["read","write"],"expiresIn":86400})",
              .handler = create});
  routes.add({.method = http::Method::Delete,
              .pattern = "/v1/admin/keys/{name}",
              .summary = "Revokes a key, ending its connections and waits.",
              .handler = revoke});
  routes.add({.method = http::Method::Post,
              .pattern = "/v1/admin/admin-key",
              .summary = "Replaces the admin key with `key`, or with a random one.",
              .example_body = "{}",
              .handler = replace_admin_key});
}

}  // namespace mayfly::admin
