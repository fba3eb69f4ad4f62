#pragma once

#include <cstdint>
#include <string>

#include "base/status.h"

namespace mayfly::net {

struct Address {
  bool operator==(const Address&) const = default;
  // `host:port`, with an IPv6 host in brackets.
  std::string text() const;

  std::string host;  // a name, or an IPv4 or IPv6 address
  std::uint16_t port = 0;
};

// The first numeric address of a host. It blocks, so it is for start-up.
Expected<std::string> resolve(const std::string& host);

bool is_loopback(const std::string& numeric_host);

}  // namespace mayfly::net
