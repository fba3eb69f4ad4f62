#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/http/exchange.h"
#include "base/task.h"
#include "command/rights.h"

namespace mayfly::http {

// Checked before the body is read. The session is for the universe in the pattern's `{universe}`,
// else in `?universe=`, else the key's own; and for the scope in `?scope=`, else `live` or the
// key's only one.
enum class Access : std::uint8_t {
  Open,   // no key, and a body of at most 16 KiB
  Key,    // a key that covers that universe and scope, and meets the route's `needs`
  Admin,  // the admin key
};

// Fills in the response. Runs on the connection's event loop, so on any of several threads. One
// that never waits can be a plain function that returns `{}`.
using Handler = std::function<Task<>(Exchange&)>;

// One row of the route table, from which /openapi.json and the denial tests come. Its texts are
// static.
struct Route {
  Method method = Method::Get;
  // `{name}` matches one segment. The last segment may be `{name...}`, which matches the rest.
  std::string_view pattern;
  Access access = Access::Admin;
  command::Needs needs;
  std::string_view summary;
  std::string_view example_query;  // valid, with each parameter that the route takes: `a=1&b=2`
  std::string_view example_body;   // valid JSON, if the route takes a body
  std::string_view command;        // the command that its refusals are counted under, if any
  Handler handler;
};

// Filled before the server starts, and then only read.
class Routes {
 public:
  static constexpr std::size_t kMostSegments = 16;

  void add(Route route);
  std::span<const Route> all() const { return routes_; }

  // The first route added that matches, or null. Gives its parameters, not yet decoded.
  const Route* find(Method method, std::string_view path, std::vector<Field>& parameters) const;

  // The methods that `path` has routes for, as an Allow header lists them.
  std::string methods_for(std::string_view path) const;

 private:
  static constexpr auto kMethods = static_cast<std::size_t>(Method::Other) + 1;

  std::vector<Route> routes_;
  std::vector<std::vector<std::string_view>> segments_;  // of each route's pattern
  // The routes that can match, by method and by the number of a path's segments.
  std::array<std::array<std::vector<std::size_t>, kMostSegments + 1>, kMethods> candidates_;
};

}  // namespace mayfly::http
