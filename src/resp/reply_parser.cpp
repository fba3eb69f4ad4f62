#include "resp/reply_parser.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace mayfly::resp {
namespace {

using State = Frame::State;
using Type = Value::Type;

constexpr char kAttribute = '|';

// RESP2 writes nil as a length of -1.
State read_nil(const char*& at, const char* end) {
  constexpr std::string_view kNil = "-1\r\n";
  const std::string_view found = std::string_view(at, end).substr(0, kNil.size());
  if (!kNil.starts_with(found)) return State::Broken;
  at += found.size();
  return found.size() == kNil.size() ? State::Complete : State::Incomplete;
}

State read_bulk(char marker, const char*& at, const char* end, Value& value) {
  std::size_t size = 0;
  if (const State state = detail::read_length(at, end, size); state != State::Complete)
    return state;
  if (static_cast<std::size_t>(end - at) < size + 2) return State::Incomplete;
  if (!detail::is_line_end(at + size)) return State::Broken;
  value.type = marker == '!' ? Type::Error : Type::Text;
  value.text = {at, size};
  if (marker == '=') value.text.remove_prefix(std::min(size, std::string_view("txt:").size()));
  at += size + 2;
  return State::Complete;
}

State read_header(char marker, const char*& at, const char* end, Value& value) {
  const State state = detail::read_length(at, end, value.count);
  if (value.count > std::numeric_limits<std::uint32_t>::max()) return State::Broken;
  const bool pairs = marker == '%' || marker == kAttribute;
  value.type = pairs ? Type::Map : marker == '>' ? Type::Push : Type::Array;
  if (pairs) value.count *= 2;
  return state;
}

State read_line(char marker, const char*& at, const char* end, Value& value) {
  const std::size_t size = std::string_view(at, end).find('\n');
  if (size == std::string_view::npos) return State::Incomplete;
  if (size == 0 || at[size - 1] != '\r') return State::Broken;
  const std::string_view line(at, size - 1);
  at += size + 1;
  if (marker == '_') return line.empty() ? State::Complete : State::Broken;
  if (marker == '#') {
    value = {.type = Type::Integer, .integer = line == "t" ? 1 : 0};
    return line == "t" || line == "f" ? State::Complete : State::Broken;
  }
  if (marker == ':') {
    value.type = Type::Integer;
    const auto [stop, error] = std::from_chars(line.begin(), line.end(), value.integer);
    return error == std::errc{} && stop == line.end() ? State::Complete : State::Broken;
  }
  value = {.type = marker == '-' ? Type::Error : Type::Text, .text = line};
  return State::Complete;
}

// `at` is before `end`, and afterwards only means something if the value is Complete.
inline State read_value(const char*& at, const char* end, Value& value) {
  const char marker = *at++;
  const bool negative = at != end && *at == '-';
  switch (marker) {
    case '$':
    case '=':
    case '!':
      return negative ? read_nil(at, end) : read_bulk(marker, at, end, value);
    case '*':
    case '~':
    case '%':
    case '>':
    case kAttribute:
      return negative ? read_nil(at, end) : read_header(marker, at, end, value);
    case '+':
    case '-':
    case ':':
    case '_':
    case '#':
    case ',':
    case '(':
      return read_line(marker, at, end, value);
    default:
      return State::Broken;
  }
}

}  // namespace

Frame ReplyParser::parse(std::string_view input) {
  // Every value ends in a line feed, so until one more comes nothing has changed.
  if (searched_bytes_ != 0 && input.find('\n', searched_bytes_) == std::string_view::npos) {
    searched_bytes_ = input.size();
    return {};
  }
  const char* const end = input.data() + input.size();
  const char* at = input.data() + checked_bytes_;
  std::size_t left = values_left_;
  while (left != 0) {
    const char* const start = at;
    Value value;
    const State state = at == end ? State::Incomplete : read_value(at, end, value);
    if (state == State::Broken) return {state, 0, "the reply is not RESP"};
    if (state == State::Incomplete) {
      checked_bytes_ = static_cast<std::size_t>(start - input.data());
      searched_bytes_ = input.size();
      values_left_ = left;
      return {};
    }
    left += value.count;
    if (*start != kAttribute) --left;
  }
  *this = {};
  return {State::Complete, static_cast<std::size_t>(at - input.data())};
}

Value ReplyReader::next() {
  const char* const end = rest_.data() + rest_.size();
  const char* at = rest_.data();
  for (std::size_t in_attributes = 0; at != end;) {
    const bool attribute = *at == kAttribute;
    Value value;
    if (read_value(at, end, value) != State::Complete) break;
    if (!attribute && in_attributes == 0) {
      rest_ = {at, end};
      return value;
    }
    in_attributes += value.count;
    if (!attribute) --in_attributes;
  }
  rest_ = {};
  return {};
}

void ReplyReader::skip(std::size_t values) {
  for (; values != 0 && !done(); --values) values += next().count;
}

}  // namespace mayfly::resp
