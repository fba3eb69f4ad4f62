#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "net/address.h"
#include "net/tls.h"

namespace mayfly::cluster {

struct Options {
  std::vector<net::Address> seeds;
  std::string user;  // empty: Valkey's default user
  std::string password;
  bool tls = false;
  net::TlsFiles tls_files;
  // How long a command may wait for its shard.
  Millis timeout = 5 * kSecond;
  // How many replicas must have a write before it is acknowledged, if the primary has that many.
  unsigned replicas = 1;
};

}  // namespace mayfly::cluster
