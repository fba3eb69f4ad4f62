#include "net/address.h"

namespace mayfly::net {

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]:" : host + ":") + std::to_string(port);
}

}  // namespace mayfly::net
