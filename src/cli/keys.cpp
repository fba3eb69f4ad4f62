#include <fmt/chrono.h>

#include <memory>

#include "api/http/url.h"
#include "base/json_writer.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/report.h"
#include "cli/subcommand.h"

namespace mayfly::cli {
namespace {

struct KeyOptions {
  std::string name;
  std::string universe;
  std::optional<std::string> scopes;
  std::optional<std::string> rights;
  std::optional<std::string> expires;
  std::optional<bool> as_json;
};

void write_list(json::Writer& out, std::string_view name, std::string_view list) {
  out.key(name).array();
  while (!list.empty()) {
    const std::string_view element = list.substr(0, list.find(','));
    list.remove_prefix(std::min(element.size() + 1, list.size()));
    out.string(json::trim(element));
  }
  out.end_array();
}

Expected<> print_secret(const std::string& reply) { return print_line(Json(reply)["key"].text()); }

Expected<> create(const KeyOptions& options) {
  Buffer body;
  json::Writer out(body);
  out.object().key("name").string(options.name).key("universe").string(options.universe);
  if (options.scopes) write_list(out, "scopes", *options.scopes);
  if (options.rights) write_list(out, "rights", *options.rights);
  if (options.expires) {
    const Millis lifetime = read_duration(*options.expires).value_or(0);
    if (lifetime <= 0) {
      return invalid("--expires takes a duration such as 12h or 90d, not " +
                     quoted_for_message(*options.expires));
    }
    out.key("expiresIn").number(static_cast<double>(lifetime) / kSecond);
  }
  out.end_object();
  return request_once("POST", "/v1/admin/keys", body.view()).and_then(print_secret);
}

std::string joined(const Json& array) {
  std::string list;
  for (const Json& element : array.elements()) append_to_list(list, ",", element.text());
  return list;
}

std::string time_of(const Json& millis) {
  const auto time = read_unsigned(millis.raw());
  if (!time) return "never";
  return fmt::format("{:%FT%RZ}", fmt::gmtime(static_cast<std::time_t>(*time / kSecond)));
}

Expected<> print_keys(const std::string& reply) {
  std::vector<Row> rows = {{"NAME", "UNIVERSE", "SCOPES", "RIGHTS", "CREATED", "EXPIRES", "USED"}};
  for (const Json& key : Json(reply)["keys"].elements()) {
    rows.push_back({key["name"].text(), key["universe"].text(), joined(key["scopes"]),
                    joined(key["rights"]), time_of(key["created"]), time_of(key["expires"]),
                    time_of(key["lastUsed"])});
  }
  return print_table(rows);
}

}  // namespace

void add_keys(Subcommand root) {
  const auto options = std::make_shared<KeyOptions>();
  Subcommand keys = root.add("keys", "Create, list and revoke API keys");

  Subcommand creating = keys.add("create", "Create a key and print it, this once");
  creating.required("NAME", "", options->name, "What lists and reports call the key");
  creating.required("--universe", "U", options->universe, "The one universe that it is for");
  creating.optional("--scope", "live,test", options->scopes, "By default both");
  creating.optional("--allow", "RIGHT,...", options->rights, "By default read,write");
  creating.optional("--expires", "DURATION", options->expires, "Such as 90d; by default never");
  creating.on_run([options] { return create(*options); });

  Subcommand listing = keys.add("list", "List the keys, without their secrets");
  listing.flag("--json", options->as_json, "Print JSON instead of a table");
  listing.on_run([options] {
    const auto reply = request_once("GET", "/v1/admin/keys");
    return options->as_json == true ? reply.and_then(print_line) : reply.and_then(print_keys);
  });

  Subcommand revoking = keys.add("revoke", "Revoke a key, ending its connections and waits");
  revoking.required("NAME", "", options->name, "The key's name");
  revoking.on_run([options] {
    return request_once("DELETE", "/v1/admin/keys/" + http::percent_encoded(options->name))
        .map([](const std::string&) {});
  });

  keys.add("replace-admin", "Replace the admin key with a random one, and print that").on_run([] {
    return request_once("POST", "/v1/admin/admin-key").and_then(print_secret);
  });
}

}  // namespace mayfly::cli
