#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace mayfly::cli {

// How subcommands reach a server's HTTP port: MAYFLY_URL with MAYFLY_KEY, by default the local
// server and its key file. Keeps its connection between requests. For one thread at a time.
class Client {
 public:
  static Expected<Client> from_environment();
  Client(Client&&) noexcept;
  Client& operator=(Client&&) noexcept;
  ~Client();

  // `target` is a path and query, already encoded. Gives the body of a 2xx response. Any other
  // response gives the server's status and message, and none at all gives InternalError.
  Expected<std::string> request(std::string_view method, std::string_view target,
                                std::string_view body = {});

  // Sends `{"commands": [...]}` and gives `{"results": [...]}`. By default the universe and the
  // scope are the key's own.
  Expected<std::string> batch(std::string_view body, std::optional<std::uint64_t> universe = {},
                              std::string_view scope = {});

  const std::string& url() const;

 private:
  struct State;
  explicit Client(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Client::request() on a connection of its own.
Expected<std::string> request_once(std::string_view method, std::string_view target,
                                   std::string_view body = {});

// The error of a response or of a batch's result, with a message that starts with its status.
std::optional<Error> error_in(std::string_view reply);

// A universe as typed on the command line.
Expected<std::uint64_t> read_universe(std::string_view text);

}  // namespace mayfly::cli
