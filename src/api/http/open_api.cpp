#include "api/http/open_api.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "api/http/url.h"
#include "base/json_writer.h"
#include "policy/key.h"

namespace mayfly::http {
namespace {

constexpr std::string_view kComponents =
    R"({"securitySchemes":{)"
    R"("apiKey":{"type":"apiKey","in":"header","name":"x-api-key"},)"
    R"("bearer":{"type":"http","scheme":"bearer"}}})";

// OpenAPI has no parameter that spans segments.
std::string path_of(const Route& route) {
  std::string path(route.pattern);
  if (path.ends_with("...}")) path.erase(path.size() - 4, 3);
  return path;
}

void write_parameter(json::Writer& out, std::string_view place, const Field& parameter) {
  out.object().key("name").string(parameter.name).key("in").string(place);
  out.key("required").boolean(place == "path").key("schema").raw(R"({"type":"string"})");
  if (!parameter.value.empty()) out.key("example").string(parameter.value);
  out.end_object();
}

void write_parameters(json::Writer& out, std::string_view path, const Route& route) {
  out.key("parameters").array();
  for (std::size_t open = path.find('{'); open != path.npos; open = path.find('{', open + 1)) {
    write_parameter(out, "path", {path.substr(open + 1, path.find('}', open) - open - 1), {}});
  }
  Arena arena;
  std::vector<Field> queries;
  decode_query(route.example_query, arena, queries);
  for (const Field& query : queries) write_parameter(out, "query", query);
  out.end_array();
}

void write_operation(json::Writer& out, std::string_view path, const Route& route) {
  const std::string method = boost::algorithm::to_lower_copy(std::string(name_of(route.method)));
  out.key(method).object().key("summary").string(route.summary);

  constexpr std::array<std::string_view, 3> kAccess = {"open", "key", "admin"};
  out.key("x-mayfly-access").string(kAccess[static_cast<std::size_t>(route.access)]);
  if (!route.needs.met_by(0)) out.key("x-mayfly-rights").string(policy::describe(route.needs));
  out.key("security").raw(route.access == Access::Open ? "[]" : R"([{"apiKey":[]},{"bearer":[]}])");

  write_parameters(out, path, route);
  if (!route.example_body.empty()) {
    out.key("requestBody").object().key("content").object().key(kJson).object();
    out.key("example").raw(route.example_body).end_object().end_object().end_object();
  }
  out.key("responses")
      .raw(R"({"200":{"description":"Success"},)"
           R"("default":{"description":"An error, with a message that names the cause"}})");
  out.end_object();
}

}  // namespace

void append_open_api(Buffer& buffer, const Routes& routes) {
  std::map<std::string, std::vector<const Route*>> by_path;
  for (const Route& route : routes.all()) by_path[path_of(route)].push_back(&route);

  json::Writer out(buffer);
  out.object().key("openapi").string("3.0.3");
  out.key("info").raw(R"({"title":"Mayfly","version":"1"})");
  out.key("components").raw(kComponents).key("paths").object();
  for (const auto& [path, operations] : by_path) {
    out.key(path).object();
    for (const Route* route : operations) write_operation(out, path, *route);
    out.end_object();
  }
  out.end_object().end_object();
}

}  // namespace mayfly::http
