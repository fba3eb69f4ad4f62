// bench-do-nothing PORT REPLY: answers every read on a loopback port with REPLY. This is the least
// that a server on epoll can do for a client that sends one request at a time.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>

namespace {

void watch(int epoll, int socket) {
  epoll_event event{EPOLLIN, {.fd = socket}};
  epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  const std::string reply = words[2];
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(std::stoi(words[1]))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    std::perror("cannot listen");
    return 1;
  }

  const int epoll = epoll_create1(0);
  watch(epoll, listener);
  std::array<epoll_event, 64> events;
  std::array<char, 16384> request;
  while (true) {
    const int ready = epoll_wait(epoll, events.data(), events.size(), -1);
    for (int index = 0; index < ready; ++index) {
      const int socket = events[static_cast<std::size_t>(index)].data.fd;
      if (socket == listener) {
        watch(epoll, accept(listener, nullptr, nullptr));
      } else if (recv(socket, request.data(), request.size(), 0) > 0) {
        send(socket, reply.data(), reply.size(), MSG_NOSIGNAL);
      } else {
        close(socket);
      }
    }
  }
}
