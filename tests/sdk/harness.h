#pragma once

#include <gtest/gtest.h>
#include <mayfly/client.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace mayfly::client {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

// Has cpp.test.mjs do something to the server or the proxy, and gives its answer.
inline std::string harness(const std::string& request) {
  std::cout << '@' << request << '\n' << std::flush;
  std::string answer;
  std::getline(std::cin, answer);
  return answer;
}

template <class T>
T got(Call<T> call) {
  return std::move(call).wait().value();
}

template <class T>
Error error_of(Call<T> call) {
  const Result<T> result = std::move(call).wait();
  return result.ok() ? Error{Status::Success, ""} : result.error();
}

inline testing::AssertionResult is(const Error& error, Status status, std::string_view part = "") {
  if (error.status == status && error.message.find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << error.text();
}

// Each test has a universe of its own.
class SdkTest : public testing::Test {
 protected:
  // `port` is "port" or "proxy-port".
  Options options(const std::string& port = "port") const {
    return {.port = static_cast<std::uint16_t>(std::stoi(harness(port))),
            .key = harness("key"),
            .universe = universe_,
            .ca_file = harness("ca-file"),
            .timeout = 40s};
  }

  // Polls `polled` until `holds` gives true.
  static void poll_until(Client& polled, const std::function<bool()>& holds) {
    const auto end = std::chrono::steady_clock::now() + 40s;
    while (!holds()) {
      if (std::chrono::steady_clock::now() > end) throw std::runtime_error("it never came true");
      polled.poll(5ms);
    }
  }

  const std::uint64_t universe_ = std::stoull(harness("new-universe"));
  Client client{options()};
};

}  // namespace mayfly::client
