#include "connection.h"

#include <poll.h>

#include <cstring>

#include "base/text.h"
#include "resp/writer.h"

namespace mayfly::bench {
namespace {

constexpr std::string_view kLengthHeader = "content-length: ";

void collect(resp::ReplyReader& reader, std::span<const int> path,
             std::vector<std::string_view>& texts) {
  const resp::Value value = reader.next();
  if (path.empty()) return texts.push_back(value.text);
  for (std::size_t index = 0; index < value.count; ++index) {
    const bool on_path = path[0] == Pattern::kEveryElement || path[0] == static_cast<int>(index);
    on_path ? collect(reader, path.subspan(1), texts) : reader.skip();
  }
}

std::size_t occurrences(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != text.npos; at += part.size()) ++count;
  return count;
}

// The size of the response that `input` starts with, once its head is there.
std::size_t response_size(std::string_view input) {
  const std::size_t end = input.find("\r\n\r\n");
  if (end == input.npos) return SIZE_MAX;
  for (std::size_t line = 0; line < end; line = input.find('\n', line) + 1) {
    if (equals_ignoring_case(input.substr(line, kLengthHeader.size()), kLengthHeader)) {
      return end + 4 + std::strtoul(&input[line + kLengthHeader.size()], nullptr, 10);
    }
  }
  throw std::runtime_error("a response has no content length");
}

}  // namespace

Connection::Connection(const Job& job, Chooser& chooser, const transport::Trust* trust)
    : job_(job), chooser_(chooser) {
  const auto addresses = or_throw(transport::resolve("127.0.0.1", job.port));
  channel_ = or_throw(transport::Channel::open(addresses[0], trust));
  if (job.http || (job.key.empty() && !trust)) return;

  // Either also completes the TLS handshake before anything is measured.
  resp::Writer writer(out_);
  job.key.empty() ? writer.request({"PING"}) : writer.request({"AUTH", job.key});
  std::optional<std::string_view> reply;
  while (!(reply = next_reply())) {
    flush();
    pollfd wanted{socket(), static_cast<short>(channel_->awaits_room() ? POLLOUT : POLLIN), 0};
    if (poll(&wanted, 1, 30'000) != 1) throw std::runtime_error("the server does not answer");
    or_throw(channel_->read(in_));
  }
  check({}, *reply);
  in_.clear();
}

void Connection::start_flight(std::size_t operations, Time intended_start) {
  intended_start_ = intended_start;
  flight_.resize(operations);
  for (Running& running : flight_) {
    running.operation = &job_.operations[chooser_.below(job_.operations.size())];
    running.item = chooser_.next_item();
  }
  step_ = 0;
  send_step();
}

bool Connection::advance() {
  flush();
  or_throw(channel_->read(in_));
  if (awaited_.empty()) return false;
  while (const auto reply = next_reply()) {
    if (awaited_.empty()) throw std::runtime_error("a reply that was not asked for");
    const auto [request, keep_in] = awaited_.front();
    check(*request, *reply);
    if (keep_in) *keep_in = *reply;
    awaited_.pop_front();
    in_.consume(reply->size());
  }
  if (!awaited_.empty()) return false;
  ++step_;
  send_step();
  return awaited_.empty();
}

void Connection::send_step() {
  for (Running& running : flight_) {
    const Operation& steps = *running.operation;
    if (step_ >= steps.size()) continue;
    for (const Request& request : steps[step_]) {
      job_.http ? write_http(request, running) : write_resp(request, running);
      awaited_.push_back({&request, step_ + 1 < steps.size() ? &running.last_reply : nullptr});
    }
  }
  flush();
}

void Connection::write_resp(const Request& request, Running& running) {
  std::size_t words = request.words.size();
  if (const auto word = std::ranges::find_if(request.words, &Pattern::is_path);
      word != request.words.end()) {
    resp::ReplyReader reader(running.last_reply);
    texts_.clear();
    collect(reader, word->path(), texts_);
    words += texts_.size() - 1;
  }
  resp::Writer writer(out_);
  writer.array(words);
  for (const Pattern& word : request.words) {
    if (word.is_path()) {
      for (const std::string_view text : texts_) writer.bulk(text);
    } else {
      writer.bulk(word.fill(chooser_, running.item, scratch_));
    }
  }
}

void Connection::write_http(const Request& request, Running& running) {
  out_.append(request.words[0].fill(chooser_, running.item, scratch_));
  const std::string_view body = request.words[1].fill(chooser_, running.item, scratch_);
  if (!body.empty()) {
    out_.append(kLengthHeader);
    out_.append(std::to_string(body.size()) + "\r\n");
  }
  out_.append("\r\n");
  out_.append(body);
}

void Connection::flush() { out_.consume(or_throw(channel_->write(out_.view()))); }

std::optional<std::string_view> Connection::next_reply() {
  const std::string_view input = in_.view();
  if (job_.http) {
    const std::size_t size = response_size(input);
    return size <= input.size() ? std::optional(input.substr(0, size)) : std::nullopt;
  }
  const resp::Frame frame = parser_.parse(input);
  if (frame.state == resp::Frame::State::Broken) throw std::runtime_error("a broken reply");
  return frame.complete() ? std::optional(input.substr(0, frame.size)) : std::nullopt;
}

void Connection::check(const Request& request, std::string_view reply) const {
  const bool is_nil = reply == "$-1\r\n" || reply == "*-1\r\n";
  const bool refused = job_.http ? !reply.starts_with("HTTP/1.1 200")
                                 : reply[0] == '-' || (is_nil && !request.may_be_nil);
  if (refused || (!request.expect.empty() && occurrences(request.expect, reply) != request.times)) {
    throw std::runtime_error("wrong reply: " + std::string(reply.substr(0, 400)));
  }
}

}  // namespace mayfly::bench
