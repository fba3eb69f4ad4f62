#include "channel.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace mayfly::transport {
namespace {

constexpr std::size_t kReadBytes = 64 << 10;
constexpr const char* kClosed = "the server closed the connection";

tl::unexpected<Error> broken(std::string why) {
  return failure(Status::InternalError, std::move(why));
}

tl::unexpected<Error> system_failure() { return broken(std::generic_category().message(errno)); }

bool would_block() { return errno == EAGAIN || errno == EINTR; }

std::string tls_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason ? reason : "unknown cause";
}

void set_option(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

// OpenSSL's own socket writer raises SIGPIPE, which would end the host program.
const BIO_METHOD* quiet_writer() {
  static const BIO_METHOD* const writer = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "mayfly");
    BIO_meth_set_write(method, [](BIO* bio, const char* bytes, int size) {
      const int socket = static_cast<Channel*>(BIO_get_data(bio))->socket();
      const ssize_t sent = send(socket, bytes, static_cast<std::size_t>(size), MSG_NOSIGNAL);
      BIO_clear_retry_flags(bio);
      if (sent < 0 && would_block()) BIO_set_retry_write(bio);
      return static_cast<int>(sent);
    });
    BIO_meth_set_ctrl(
        method, [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH; });
    return method;
  }();
  return writer;
}

}  // namespace

Expected<std::vector<Address>> resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    return broken(gai_strerror(code));
  }
  std::vector<Address> addresses;
  for (const addrinfo* one = found; one; one = one->ai_next) {
    Address& address = addresses.emplace_back(Address{.size = one->ai_addrlen});
    std::memcpy(&address.storage, one->ai_addr, one->ai_addrlen);
  }
  freeaddrinfo(found);
  return addresses;
}

Expected<Trust> Trust::load(const std::string& ca_file, std::string server_name) {
  Trust trust;
  trust.server_name_ = std::move(server_name);
  trust.context_.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = trust.context_.get();
  if (!context) return broken("TLS: " + tls_reason());
  if (!(ca_file.empty() ? SSL_CTX_set_default_verify_paths(context)
                        : SSL_CTX_load_verify_file(context, ca_file.c_str()))) {
    return invalid("cannot read certificates from '" + ca_file + "': " + tls_reason());
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_read_ahead(context, 1);
  return trust;
}

Expected<std::unique_ptr<Channel>> Channel::open(const Address& address, const Trust* trust) {
  const int socket =
      ::socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (socket < 0) return system_failure();
  auto channel = std::make_unique<Channel>(socket);

  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  // A waiting read is silent for as long as it likes, so only keepalive finds a vanished server.
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 15);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 5);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
  if (connect(socket, reinterpret_cast<const sockaddr*>(&address.storage), address.size) != 0 &&
      errno != EINPROGRESS) {
    return system_failure();
  }
  if (!trust) return channel;

  SSL* tls = channel->tls_ = SSL_new(trust->context_.get());
  BIO* writer = tls ? BIO_new(quiet_writer()) : nullptr;
  if (!writer) return broken("TLS: " + tls_reason());
  BIO_set_data(writer, channel.get());
  BIO_set_init(writer, 1);
  SSL_set_bio(tls, BIO_new_socket(socket, BIO_NOCLOSE), writer);
  SSL_set_connect_state(tls);
  const char* name = trust->server_name_.c_str();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), name) == 1;
  if (!is_address && !(SSL_set_tlsext_host_name(tls, name) && SSL_set1_host(tls, name))) {
    return invalid("'" + trust->server_name_ + "' is not a server name: " + tls_reason());
  }
  return channel;
}

Channel::~Channel() {
  SSL_free(tls_);
  close(socket_);
}

Expected<std::size_t> Channel::write(std::string_view bytes) {
  awaits_room_ = false;
  std::size_t taken = 0;
  while (taken < bytes.size()) {
    auto more = write_some(bytes.substr(taken));
    if (!more && taken == 0) return more;
    if (more.value_or(0) == 0) {
      awaits_room_ = !more || !tls_ || SSL_want_write(tls_);
      break;
    }
    taken += *more;
  }
  return taken;
}

Expected<> Channel::read(Buffer& into) {
  while (true) {
    char* at = into.prepare(kReadBytes);
    const auto got = read_some(at, kReadBytes);
    if (!got) return tl::unexpected(got.error());
    into.commit(at + *got);
    // TLS hands out one record at a time, and may hold more that poll() cannot see.
    if (tls_ ? *got == 0 : *got < kReadBytes) return {};
  }
}

Expected<std::size_t> Channel::write_some(std::string_view bytes) {
  if (tls_) {
    std::size_t taken = 0;
    ERR_clear_error();
    if (SSL_write_ex(tls_, bytes.data(), bytes.size(), &taken)) return taken;
    return explain_tls_stop();
  }
  const ssize_t taken = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (taken >= 0) return static_cast<std::size_t>(taken);
  if (would_block()) return 0;
  return system_failure();
}

Expected<std::size_t> Channel::read_some(char* at, std::size_t room) {
  if (tls_) {
    std::size_t got = 0;
    ERR_clear_error();
    if (SSL_read_ex(tls_, at, room, &got)) return got;
    return explain_tls_stop();
  }
  const ssize_t got = recv(socket_, at, room, 0);
  if (got > 0) return static_cast<std::size_t>(got);
  if (got == 0) return broken(kClosed);
  if (would_block()) return 0;
  return system_failure();
}

Expected<std::size_t> Channel::explain_tls_stop() {
  switch (SSL_get_error(tls_, 0)) {
    case SSL_ERROR_WANT_READ:
    case SSL_ERROR_WANT_WRITE:
      return 0;
    case SSL_ERROR_ZERO_RETURN:
      return broken(kClosed);
    case SSL_ERROR_SYSCALL:
      return system_failure();
    default:
      const std::string reason = tls_reason();
      const long verdict = SSL_get_verify_result(tls_);
      if (verdict == X509_V_OK) return broken("TLS: " + reason);
      return failure(Status::AccessDenied,
                     std::string("the server's certificate is not trusted: ") +
                         X509_verify_cert_error_string(verdict));
  }
}

}  // namespace mayfly::transport
