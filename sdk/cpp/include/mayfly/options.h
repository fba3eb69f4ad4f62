#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "mayfly/call.h"

namespace mayfly::client {

enum class Scope : std::uint8_t { Live, Test };

struct Options {
  std::string host = "127.0.0.1";
  std::uint16_t port = 6480;
  std::string key = {};
  std::optional<std::uint64_t> universe = {};  // by default the key's own
  std::optional<Scope> scope = {};             // needs `universe`; live, or the key's only scope

  // By default on, unless `host` is loopback and there is no `ca_file`.
  std::optional<bool> tls = {};
  std::string ca_file = {};      // PEM; by default the system's authorities
  std::string server_name = {};  // what the certificate must name; by default `host`

  // For one call, retries included, on top of a read's wait. At most 50 s, since the server
  // remembers a write for 60.
  Seconds timeout{10};
  // Sends each write under a token, so that it can be sent again after a lost connection and still
  // has one effect. Without, such a write fails, and may or may not have happened.
  bool retry_writes = true;

  // Past these, calls fail with RequestThrottled.
  std::size_t max_backlog_bytes = 64 << 20;
  std::size_t max_waiting_reads = 256;  // each takes a connection
};

}  // namespace mayfly::client
