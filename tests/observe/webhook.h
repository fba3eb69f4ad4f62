#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace mayfly::testing {

// Receives JSON objects by POST, on loopback.
class Webhook {
 public:
  static constexpr int kHang = 0;

  Webhook() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 128) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/secret-path";
    thread_ = std::thread([this] { serve(); });
  }
  ~Webhook() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  std::vector<std::string> bodies() const {
    const std::lock_guard lock(mutex_);
    return bodies_;
  }

  std::string url;
  std::atomic<int> code = 204;

 private:
  void serve() {
    std::vector<int> connections;
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      connections.push_back(connection);
      std::string request;
      for (char byte = 0; !request.ends_with('}') && recv(connection, &byte, 1, 0) == 1;) {
        request += byte;
      }
      const std::string reply =
          "HTTP/1.1 " + std::to_string(code) + " X\r\ncontent-length: 0\r\n\r\n";
      const std::lock_guard lock(mutex_);
      if (request.ends_with('}')) bodies_.push_back(request.substr(request.find("\r\n\r\n") + 4));
      if (code != kHang) send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
    }
    for (const int connection : connections) close(connection);
  }

  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  mutable std::mutex mutex_;
  std::vector<std::string> bodies_;
  std::thread thread_;
};

}  // namespace mayfly::testing
