#include "endpoint.h"

#include <arpa/inet.h>

#include "resp/writer.h"

namespace mayfly::client::detail {
namespace {

constexpr Seconds kLongestTimeout{50};

bool is_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_address(host));
}

}  // namespace

Error public_form(mayfly::Error error) {
  static_assert(static_cast<std::size_t>(Status::InternalError) + 1 == kStatusCount,
                "the client's statuses start with the server's");
  return {static_cast<Status>(error.status), std::move(error.message)};
}

Endpoint::Endpoint(Options options) : options_(std::move(options)) {
  if (auto prepared = prepare(); !prepared) fault_ = public_form(std::move(prepared.error()));
}

Expected<> Endpoint::prepare() {
  if (options_.key.empty()) return failure(mayfly::Status::AccessDenied, "Options::key is empty");
  if (options_.scope && !options_.universe) return invalid("Options::scope needs a universe");
  if (!(options_.timeout > Seconds(0) && options_.timeout <= kLongestTimeout)) {
    return invalid("Options::timeout must be over 0 and at most 50 s");
  }

  std::string user = options_.universe ? std::to_string(*options_.universe) : "default";
  if (options_.scope) user += options_.scope == Scope::Test ? "/test" : "/live";
  resp::Writer(greeting_).request({"AUTH", user, options_.key});

  if (!options_.tls.value_or(!is_loopback(options_.host) || !options_.ca_file.empty())) return {};
  const std::string& name = options_.server_name.empty() ? options_.host : options_.server_name;
  return transport::Trust::load(options_.ca_file, name).map([&](transport::Trust trust) {
    trust_ = std::move(trust);
  });
}

Expected<std::unique_ptr<transport::Channel>> Endpoint::open(std::size_t misses) {
  const bool tried_all = addresses_.empty() || (misses > 0 && misses % addresses_.size() == 0);
  if (tried_all && !lookup_.valid()) {
    // On another thread, since a game loop must not wait for DNS.
    const auto policy = is_address(options_.host) ? std::launch::deferred : std::launch::async;
    lookup_ = std::async(policy, transport::resolve, options_.host, options_.port);
  }
  if (lookup_.valid() && lookup_.wait_for(Seconds(0)) != std::future_status::timeout) {
    auto found = lookup_.get();
    if (found) addresses_ = std::move(*found);
    if (addresses_.empty()) return tl::unexpected(found.error());
  }
  if (addresses_.empty()) return nullptr;
  return transport::Channel::open(addresses_[misses % addresses_.size()],
                                  trust_ ? &*trust_ : nullptr);
}

}  // namespace mayfly::client::detail
