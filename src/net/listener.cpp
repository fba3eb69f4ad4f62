#include "net/listener.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <utility>

#include "net/connection.h"
#include "net/system.h"

namespace mayfly::net {
namespace {

constexpr int kAcceptsPerTurn = 64;
constexpr Millis kRetryDelay = 50;

Address bound_address(int descriptor) {
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  getsockname(descriptor, reinterpret_cast<sockaddr*>(&bound), &size);
  char host[INET6_ADDRSTRLEN] = {};
  uv_ip_name(reinterpret_cast<sockaddr*>(&bound), host, sizeof host);
  // Both families keep the port in the same place.
  return {host, ntohs(reinterpret_cast<sockaddr_in*>(&bound)->sin_port)};
}

}  // namespace

Listener::Listener(Options options)
    : options_(std::move(options)), retry_(*options_.services[0].loop, [this] { poll(); }) {}

Expected<std::unique_ptr<Listener>> Listener::open(Options options) {
  std::unique_ptr<Listener> listener(new Listener(std::move(options)));
  return listener->bind().map([&] { return std::move(listener); });
}

Expected<> Listener::bind() {
  Address& address = options_.address;
  const auto cannot = [&](const std::string& reason) {
    return invalid("cannot listen on " + address.text() + ": " + reason);
  };
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &kTcpHints, &found);
  if (error != 0) return cannot(gai_strerror(error));
  const AddressList addresses(found, freeaddrinfo);

  descriptor_ = open_tcp_socket(found->ai_family);
  if (descriptor_ < 0 || ::bind(descriptor_, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(descriptor_, SOMAXCONN) != 0) {
    return cannot(error_text());
  }
  address = bound_address(descriptor_);

  auto handle = std::make_unique<uv_poll_t>();
  const int failed =
      uv_poll_init_socket(options_.services[0].loop->handle(), handle.get(), descriptor_);
  if (failed != 0) return cannot(uv_strerror(failed));
  poll_ = handle.release();
  poll_->data = this;
  poll();
  return {};
}

void Listener::close() {
  retry_.cancel();
  if (poll_ != nullptr) close_handle(std::exchange(poll_, nullptr));
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void Listener::poll() {
  uv_poll_start(poll_, UV_READABLE, [](uv_poll_t* handle, int, int) {
    auto& self = *static_cast<Listener*>(handle->data);
    for (int left = kAcceptsPerTurn; left != 0 && self.accept_one();) --left;
  });
}

bool Listener::accept_one() {
  const int descriptor = accept4(descriptor_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (descriptor < 0) {
    if (errno == EAGAIN || errno == ECONNABORTED) return false;
    // Out of descriptors or memory. Callers wait in the kernel's backlog until some are free.
    if (const Millis now = options_.services[0].loop->now(); now >= quiet_until_) {
      spdlog::warn("cannot accept connections for now: {}", error_text());
      quiet_until_ = now + kMinute;
    }
    uv_poll_stop(poll_);
    retry_.start(kRetryDelay);
    return false;
  }

  std::size_t open = 0;
  const Service* chosen = options_.services.data();
  for (const Service& service : options_.services) {
    open += service.loop->accepted();
    if (service.loop->accepted() < chosen->loop->accepted()) chosen = &service;
  }
  const std::size_t limit = options_.max_connections;
  if (open >= limit + kMaxRefusals) {
    ::close(descriptor);
    return true;
  }
  ++chosen->loop->accepted_;
  chosen->loop->post([this, chosen, descriptor, exceeded = open >= limit ? limit : 0] {
    Connection::accept(*chosen->loop, descriptor, options_.tls, chosen->make_protocol, exceeded);
  });
  return true;
}

}  // namespace mayfly::net
