#pragma once

#include <sys/socket.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/status.h"

struct ssl_ctx_st;
struct ssl_st;

namespace mayfly::transport {

struct Address {
  sockaddr_storage storage;
  socklen_t size;
};

// Blocks while a name is looked up.
Expected<std::vector<Address>> resolve(const std::string& host, std::uint16_t port);

// Whom to trust, and the name or address that the server's certificate must carry.
class Trust {
 public:
  // An empty `ca_file` means the system's authorities.
  static Expected<Trust> load(const std::string& ca_file, std::string server_name);

 private:
  friend class Channel;

  std::shared_ptr<ssl_ctx_st> context_;
  std::string server_name_;
};

// A TCP connection, plain or TLS, that never blocks and never raises SIGPIPE. Connecting and the
// handshake advance within write() and read(). A certificate that is not trusted gives
// AccessDenied, and any other failure InternalError.
class Channel {
 public:
  static Expected<std::unique_ptr<Channel>> open(const Address& address, const Trust* trust);

  explicit Channel(int socket) : socket_(socket) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int socket() const { return socket_; }
  // Whether the last write() stopped for want of room in the socket.
  bool awaits_room() const { return awaits_room_; }

  // Gives how many bytes were taken; the next write must start with the rest. A failure comes
  // only from a write that takes none.
  Expected<std::size_t> write(std::string_view bytes);
  // Appends what has arrived, also when it then meets the end of the stream, which is a failure.
  Expected<> read(Buffer& into);

 private:
  // These give 0 where they would block.
  Expected<std::size_t> write_some(std::string_view bytes);
  Expected<std::size_t> read_some(char* at, std::size_t room);
  Expected<std::size_t> explain_tls_stop();

  int socket_;
  ssl_st* tls_ = nullptr;
  bool awaits_room_ = false;
};

}  // namespace mayfly::transport
