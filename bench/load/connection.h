#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <optional>

#include "channel.h"
#include "job.h"
#include "resp/reply_parser.h"

namespace mayfly::bench {

using Time = std::chrono::steady_clock::time_point;

template <class T>
T or_throw(Expected<T> outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*outcome);
}

// Takes a flight of operations through their steps together, and checks every reply. Any failure
// throws, so that an error is never counted as work.
class Connection {
 public:
  // Returns once it is authenticated.
  Connection(const Job& job, Chooser& chooser, const transport::Trust* trust);

  int socket() const { return channel_->socket(); }
  Time intended_start() const { return intended_start_; }

  void start_flight(std::size_t operations, Time intended_start);
  // Call when the socket is ready. Gives whether that ended the flight.
  bool advance();

 private:
  struct Running {
    const Operation* operation;
    std::uint64_t item;
    std::string last_reply;
  };
  struct Awaited {
    const Request* request;
    std::string* keep_in;  // null unless another step follows
  };

  void send_step();
  void write_resp(const Request& request, Running& running);
  void write_http(const Request& request, Running& running);
  void flush();
  std::optional<std::string_view> next_reply();
  void check(const Request& request, std::string_view reply) const;

  const Job& job_;
  Chooser& chooser_;
  std::unique_ptr<transport::Channel> channel_;
  Buffer in_;
  Buffer out_;
  Buffer scratch_;
  std::vector<std::string_view> texts_;
  resp::ReplyParser parser_;

  std::vector<Running> flight_;
  std::deque<Awaited> awaited_;
  std::size_t step_ = 0;
  Time intended_start_;
};

}  // namespace mayfly::bench
