#include <string>
#include <vector>

#include "fuzz/fuzz.h"
#include "resp/request_parser.h"

namespace mayfly::testing {
namespace {

// The requests in `stream`, when it arrives `step` bytes at a time in memory that keeps moving.
std::vector<std::vector<std::string>> requests_in(std::string_view stream, std::size_t step) {
  constexpr std::size_t kLimit = 300;
  using State = resp::Frame::State;
  std::vector<std::vector<std::string>> requests;
  resp::RequestParser parser;
  std::vector<std::string_view> words;
  for (std::size_t arrived = step; !stream.empty();) {
    const std::string_view part = stream.substr(0, arrived);
    const std::vector<char> input(part.begin(), part.end());
    Arena arena;
    const resp::Frame frame = parser.parse({input.data(), input.size()}, kLimit, words, arena);
    if (frame.state == State::Incomplete && arrived < stream.size()) {
      arrived += step;
      continue;
    }
    if (frame.state != State::Complete && frame.state != State::Malformed) break;
    require(frame.size != 0 && frame.size <= std::min(kLimit, input.size()), "a frame fits");
    if (frame.complete()) requests.emplace_back(words.begin(), words.end());
    stream.remove_prefix(frame.size);
    arrived = step;
  }
  return requests;
}

}  // namespace

// The first byte says how finely to cut the rest.
void fuzz(std::string_view input) {
  if (input.empty()) return;
  const std::size_t step = 1 + static_cast<unsigned char>(input[0]);
  input.remove_prefix(1);
  require(requests_in(input, step) == requests_in(input, input.size()), "cuts change nothing");
}

}  // namespace mayfly::testing
