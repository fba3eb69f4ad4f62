#include "net/address.h"

#include "base/text.h"
#include "net/system.h"

namespace mayfly::net {

std::string Address::text() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]:" : host + ":") + std::to_string(port);
}

Expected<std::string> resolve(const std::string& host) {
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &kTcpHints, &found); error != 0) {
    return invalid(quoted_for_message(host) + " is no address: " + gai_strerror(error));
  }
  const AddressList addresses(found, freeaddrinfo);
  char numeric[NI_MAXHOST] = {};
  getnameinfo(found->ai_addr, found->ai_addrlen, numeric, sizeof numeric, nullptr, 0,
              NI_NUMERICHOST);
  return numeric;
}

bool is_loopback(const std::string& numeric_host) {
  return numeric_host == "::1" || numeric_host.starts_with("127.") ||
         numeric_host.starts_with("::ffff:127.");
}

}  // namespace mayfly::net
