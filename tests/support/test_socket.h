#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>

#include "base/buffer.h"

namespace mayfly::testing {

inline constexpr std::chrono::seconds kPatience{60};

// Polls until `condition` holds. False if it never does.
inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// A blocking connection to a port on loopback. It throws if the server keeps it waiting.
class TestSocket {
 public:
  explicit TestSocket(std::uint16_t port) : descriptor_(socket(AF_INET, SOCK_STREAM, 0)) {
    const timeval patience{kPatience.count(), 0};
    const int on = 1;
    setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      close();
      throw std::runtime_error("cannot connect");
    }
  }
  TestSocket(TestSocket&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), received_(std::move(other.received_)) {}
  ~TestSocket() { close(); }

  // False if the server closed the connection first.
  bool write(std::string_view bytes) const {
    return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
  }

  // Adds to received(). False once the server has closed the connection.
  bool read_more() {
    constexpr std::size_t kBytes = 65536;
    char* at = received_.prepare(kBytes);
    const ssize_t size = recv(descriptor_, at, kBytes, 0);
    if (size < 0 && errno == EAGAIN) throw std::runtime_error("the server does not answer");
    if (size > 0) received_.commit(at + size);
    return size > 0;
  }
  bool has_input() const {
    char byte = 0;
    return !received_.empty() || recv(descriptor_, &byte, 1, MSG_PEEK | MSG_DONTWAIT) >= 0;
  }
  Buffer& received() { return received_; }

  // Fewer only if the connection closes.
  std::string read(std::size_t bytes) {
    while (received_.size() < bytes && read_more()) continue;
    std::string taken(received_.view().substr(0, bytes));
    received_.consume(taken.size());
    return taken;
  }
  std::string read_to_end() { return read(std::string::npos); }

  // Without the line feed. Empty if the connection closes first.
  std::string read_line() {
    while (received_.view().find('\n') == std::string::npos) {
      if (!read_more()) return {};
    }
    std::string line = read(received_.view().find('\n') + 1);
    line.pop_back();
    return line;
  }

  void end_output() const { shutdown(descriptor_, SHUT_WR); }
  void close() {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  }

 private:
  int descriptor_;
  Buffer received_;
};

}  // namespace mayfly::testing
