#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/status.h"
#include "net/address.h"
#include "net/loop.h"
#include "net/protocol.h"

struct uv_poll_s;

namespace mayfly::net {

class TlsContext;

// Accepts on one port, and gives each connection to the loop that has the fewest.
class Listener {
 public:
  struct Service {
    Loop* loop;
    ProtocolFactory make_protocol;
  };
  struct Options {
    Address address;
    std::vector<Service> services;  // it listens on the first one's loop
    const TlsContext* tls = nullptr;
    std::size_t max_connections = 0;  // on those loops together, whichever port they came by
  };

  // Descriptors that connections past the limit may take while they are told so.
  static constexpr std::size_t kMaxRefusals = 32;

  static Expected<std::unique_ptr<Listener>> open(Options options);
  // Only once none of its loops runs any more.
  ~Listener() { close(); }

  void close();
  // As bound: numeric, and with the port that was picked for 0.
  const Address& address() const { return options_.address; }

 private:
  explicit Listener(Options options);
  Expected<> bind();
  void poll();
  bool accept_one();

  Options options_;
  Timer retry_;
  uv_poll_s* poll_ = nullptr;
  int descriptor_ = -1;
  Millis quiet_until_ = 0;
};

}  // namespace mayfly::net
