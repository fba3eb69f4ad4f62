#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace mayfly::testing {

// Gives each connection to `serve` in turn, on a thread, and keeps them all open to the end.
class Acceptor {
 public:
  explicit Acceptor(std::function<void(int connection)> serve) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 128) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    port = ntohs(address.sin_port);
    thread_ = std::thread([this, serve = std::move(serve)] {
      std::vector<int> connections;
      for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
        serve(connections.emplace_back(connection));
      }
      for (const int connection : connections) close(connection);
    });
  }
  ~Acceptor() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }

  std::uint16_t port = 0;

 private:
  int listener_ = socket(AF_INET, SOCK_STREAM, 0);
  std::thread thread_;
};

inline std::string read_through(int connection, std::string_view end) {
  std::string text;
  for (char byte = 0; !text.ends_with(end) && recv(connection, &byte, 1, 0) == 1;) text += byte;
  return text;
}

inline void say(int connection, std::string_view text) {
  send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

// Takes an email, and then never answers.
class SilentMailServer {
 public:
  std::uint16_t port() const { return acceptor_.port; }
  bool has_a_message() const { return has_a_message_; }

 private:
  std::atomic<bool> has_a_message_ = false;
  Acceptor acceptor_{[this](int connection) {
    for (const char* answer : {"220 ready\r\n", "250 hello\r\n", "250 from\r\n", "250 to\r\n"}) {
      say(connection, answer);
      read_through(connection, "\r\n");
    }
    say(connection, "354 go on\r\n");
    read_through(connection, "\r\n.\r\n");
    has_a_message_ = true;
  }};
};

// Receives JSON objects by POST.
class Webhook {
 public:
  static constexpr int kHang = 0;

  Webhook() { url = "http://127.0.0.1:" + std::to_string(acceptor_.port) + "/secret-path"; }

  std::vector<std::string> bodies() const {
    const std::lock_guard lock(mutex_);
    return bodies_;
  }

  std::string url;
  std::atomic<int> code = 204;

 private:
  void serve(int connection) {
    const std::string request = read_through(connection, "}");
    const std::string reply =
        "HTTP/1.1 " + std::to_string(code) + " X\r\ncontent-length: 0\r\n\r\n";
    const std::lock_guard lock(mutex_);
    if (request.ends_with('}')) bodies_.push_back(request.substr(request.find("\r\n\r\n") + 4));
    if (code != kHang) say(connection, reply);
  }

  mutable std::mutex mutex_;
  std::vector<std::string> bodies_;
  Acceptor acceptor_{[this](int connection) { serve(connection); }};
};

}  // namespace mayfly::testing
