#pragma once

#include <netdb.h>
#include <uv.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>

// What the parts of this layer share about sockets and libuv. Not for other layers.
namespace mayfly::net {

// libuv frees a handle on a later turn, so a handle lives on the heap, apart from its owner.
template <class Handle>
void close_handle(Handle* handle) {
  uv_close(reinterpret_cast<uv_handle_t*>(handle),
           [](uv_handle_t* closed) { delete reinterpret_cast<Handle*>(closed); });
}

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;
inline constexpr addrinfo kTcpHints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};

inline std::string error_text(int error = errno) { return std::system_category().message(error); }

// A non-blocking socket with keepalive, or -1. Sockets accepted from it inherit its options.
int open_tcp_socket(int family);

}  // namespace mayfly::net
