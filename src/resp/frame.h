#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace mayfly::resp {

// What a parser found at the start of its input.
struct Frame {
  enum class State : std::uint8_t {
    Complete,
    Incomplete,  // call again with the same bytes and more; they may have moved
    Malformed,   // `size` bytes make no sense, but the stream goes on after them
    TooLarge,    // past the caller's limit, or bound to be
    Broken,      // nothing after this can be trusted
  };

  bool complete() const { return state == State::Complete; }

  State state = State::Incomplete;
  std::size_t size = 0;
  std::string_view problem;  // static text, if Malformed or Broken
};

namespace detail {

inline bool is_line_end(const char* at) { return at[0] == '\r' && at[1] == '\n'; }

// Reads the digits and line end at `at`, and moves past them if they are Complete.
[[gnu::always_inline]] inline Frame::State read_length(const char*& at, const char* end,
                                                       std::size_t& length) {
  constexpr std::ptrdiff_t kMostDigits = 18;
  const auto digit = [at](int place) { return static_cast<unsigned char>(at[place] - '0'); };
  // Nearly all have one or two digits.
  if (end - at >= 4 && digit(0) < 10) [[likely]] {
    const bool two = digit(1) < 10;
    if (is_line_end(at + (two ? 2 : 1))) {
      length = two ? digit(0) * 10U + digit(1) : digit(0);
      at += two ? 4 : 3;
      return Frame::State::Complete;
    }
  }
  const char* next = at;
  length = 0;
  for (; next != end && *next >= '0' && *next <= '9'; ++next) {
    if (next - at == kMostDigits) return Frame::State::Broken;
    length = length * 10 + static_cast<std::size_t>(*next - '0');
  }
  if (next == end) return Frame::State::Incomplete;
  if (next == at || *next != '\r') return Frame::State::Broken;
  if (next + 1 == end) return Frame::State::Incomplete;
  if (next[1] != '\n') return Frame::State::Broken;
  at = next + 2;
  return Frame::State::Complete;
}

}  // namespace detail

}  // namespace mayfly::resp
