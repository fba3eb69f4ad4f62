#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pattern.h"

namespace mayfly::bench {

// A reply fails the job if it is an error or nil, or does not hold `expect` exactly `times` times.
struct Request {
  std::vector<Pattern> words;  // over HTTP two: the head up to its content length, and the body
  std::string expect;
  std::size_t times = 0;
  bool may_be_nil = false;
};

// A step's requests leave together, once the step before it has all its replies.
using Step = std::vector<Request>;
using Operation = std::vector<Step>;

struct Job {
  std::uint16_t port = 0;  // on loopback
  std::string key;         // for AUTH, unless empty
  std::string certificate;
  bool http = false;
  std::vector<pid_t> pids;  // whose CPU time is counted
  bool settle = true;       // also count what they go on to do, until they are idle

  std::vector<Operation> operations;
  Data data;
  std::size_t connections = 1;
  std::size_t pipeline = 1;  // operations that a connection starts together
  double seconds = 0;
  std::uint64_t count = 0;  // ends the job early
  double rate = 0;          // operations offered a second; 0: as many as are taken
};

Job read_job(std::string_view json);

}  // namespace mayfly::bench
