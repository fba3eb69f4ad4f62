#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "channel.h"
#include "mayfly/options.h"

namespace mayfly::client::detail {

// The server that a client's links lead to, and how to be let in.
class Endpoint {
 public:
  explicit Endpoint(Options options);

  const Options& options() const { return options_; }
  // What is wrong with the options, if anything.
  const std::optional<Error>& fault() const { return fault_; }
  std::string_view greeting() const { return greeting_.view(); }
  std::string name() const { return options_.host + ":" + std::to_string(options_.port); }

  // Starts to connect; null while the host's name is still being looked up. `misses` counts the
  // caller's attempts that came to nothing, and takes it round the host's addresses.
  Expected<std::unique_ptr<transport::Channel>> open(std::size_t misses);

 private:
  using Addresses = std::vector<transport::Address>;

  Expected<> prepare();

  Options options_;
  std::optional<Error> fault_;
  Buffer greeting_;
  std::optional<transport::Trust> trust_;
  Addresses addresses_;
  std::future<Expected<Addresses>> lookup_;
};

Error public_form(mayfly::Error error);

}  // namespace mayfly::client::detail
