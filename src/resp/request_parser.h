#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "resp/frame.h"

namespace mayfly::resp {

inline constexpr std::size_t kMaxWords = 65536;

// Splits a stream into requests: arrays of bulk strings, or lines of words as typed into a
// terminal. However a request is cut up, each byte is looked at no more than twice.
class RequestParser {
 public:
  // Parses the request that `input` starts with. If it is Complete, `words` holds its words, which
  // point into `input` or `arena`; an empty line or array has none.
  Frame parse(std::string_view input, std::size_t max_bytes, std::vector<std::string_view>& words,
              Arena& arena);

 private:
  Frame parse_array(std::string_view input, std::size_t max_bytes,
                    std::vector<std::string_view>& words);
  Frame parse_line(std::string_view input, std::size_t max_bytes,
                   std::vector<std::string_view>& words, Arena& arena);

  // How far an incomplete request has been checked.
  std::size_t checked_bytes_ = 0;
  std::size_t words_left_ = 0;
};

}  // namespace mayfly::resp
