#include <vector>

#include "fuzz/fuzz.h"
#include "resp/reply_parser.h"

namespace mayfly::testing {

// The first byte says how finely to cut the rest.
void fuzz(std::string_view input) {
  if (input.empty()) return;
  const std::size_t step = 1 + static_cast<unsigned char>(input[0]);
  input.remove_prefix(1);
  for (resp::ReplyParser parser; !input.empty();) {
    const resp::Frame whole = resp::ReplyParser().parse(input);
    resp::Frame cut;
    for (std::size_t arrived = 0;
         cut.state == resp::Frame::State::Incomplete && arrived < input.size();) {
      const std::string_view part = input.substr(0, arrived += step);
      const std::vector<char> moved(part.begin(), part.end());
      cut = parser.parse({moved.data(), moved.size()});
    }
    require(cut.complete() == whole.complete() && cut.size == whole.size, "cuts change nothing");
    if (!whole.complete()) return;

    resp::ReplyReader reader(input);
    reader.skip();
    require(reader.done() == (whole.size == input.size()), "the reader stops where the reply ends");
    input.remove_prefix(whole.size);
  }
}

}  // namespace mayfly::testing
