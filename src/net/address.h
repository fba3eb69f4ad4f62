#pragma once

#include <cstdint>
#include <string>

namespace mayfly::net {

struct Address {
  bool operator==(const Address&) const = default;
  // `host:port`, with an IPv6 host in brackets.
  std::string text() const;

  std::string host;  // a name, or an IPv4 or IPv6 address
  std::uint16_t port = 0;
};

}  // namespace mayfly::net
