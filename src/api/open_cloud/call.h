#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "api/http/members.h"
#include "api/http/routes.h"
#include "command/command.h"

namespace mayfly::open_cloud {

// Turns one Open Cloud request into commands. Its readers keep the first fault that they meet and
// give a harmless value, so that a handler reads all its arguments and then asks refused() once.
class Call {
 public:
  struct Option {
    std::string_view keyword;
    std::string_view value;  // empty: the option is left out
  };

  explicit Call(http::Exchange& exchange);

  // Members of the body. The texts are empty if the member is absent or null.
  const http::Members& body();
  std::string_view string(std::string_view name);
  std::string_view number(std::string_view name);
  std::string_view ttl();  // in seconds

  // Query parameters. An empty one counts as absent.
  std::string_view query(std::string_view name) const;
  bool flag(std::string_view name);
  // 1 if absent or 0, and at most `most`.
  std::uint32_t count(std::string_view name, std::uint32_t most);

  // A string that may come in the query or in the body.
  std::string_view query_or_member(std::string_view name);
  // The seconds of a duration such as `1.5s`, or empty if `text` is.
  std::string_view seconds(std::string_view name, std::string_view text);

  void fault(std::string message);
  template <class T>
  T take(Expected<T> value) {
    if (!value) fault(std::move(value.error().message));
    return value ? std::move(*value) : T{};
  }

  // A command that needs the route's right, under the request's Idempotency-Key. Its refusal
  // becomes the call's fault. JSON among its words must be valid.
  command::Command command(std::initializer_list<std::string_view> words,
                           std::initializer_list<Option> options = {});

  // Each responds with the error, if there is one.
  bool refused();
  bool failed(const engine::OwnedResult& result);

  void not_found(std::string_view message);

 private:
  http::Exchange& exchange_;
  std::optional<http::Members> body_;
  std::optional<Error> fault_;
};

// The structure that one of the exchange's commands is about.
engine::PieceId structure_of(const http::Exchange& exchange, const command::Command& command);

}  // namespace mayfly::open_cloud
