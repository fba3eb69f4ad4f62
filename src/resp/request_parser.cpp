#include "resp/request_parser.h"

#include <charconv>
#include <utility>

namespace mayfly::resp {
namespace {

using State = Frame::State;
constexpr std::string_view kBlanks = " \t\r";

// Takes the character after a backslash off `rest`, and gives the byte that it stands for.
char take_escape(std::string_view& rest) {
  const char kind = rest[0];
  rest.remove_prefix(1);
  unsigned char byte = 0;
  if (kind == 'x' && rest.size() >= 2 &&
      std::from_chars(rest.data(), rest.data() + 2, byte, 16).ptr == rest.data() + 2) {
    rest.remove_prefix(2);
    return static_cast<char>(byte);
  }
  const std::size_t known = std::string_view("nrtba").find(kind);
  return known == std::string_view::npos ? kind : "\n\r\t\b\a"[known];
}

// Takes a quoted word off `rest` and copies it to `out`. Single quotes only know the escape \'.
bool take_quoted(std::string_view& rest, char*& out) {
  const char quote = rest[0];
  for (rest.remove_prefix(1); !rest.empty();) {
    const char next = rest[0];
    rest.remove_prefix(1);
    if (next == quote) return rest.empty() || kBlanks.find(rest[0]) != std::string_view::npos;
    const bool escape = next == '\\' && !rest.empty() && (quote == '"' || rest[0] == '\'');
    *out++ = escape ? take_escape(rest) : next;
  }
  return false;
}

// Quotes count only at the start of a word, so that {"a":1} needs none.
std::string_view split_line(std::string_view rest, std::vector<std::string_view>& words,
                            Arena& arena) {
  char* unquoted = nullptr;
  for (std::size_t start = 0; (start = rest.find_first_not_of(kBlanks)) != rest.npos;) {
    if (words.size() == kMaxWords) return "a request has at most 65536 words";
    rest.remove_prefix(start);
    if (rest[0] == '"' || rest[0] == '\'') {
      if (unquoted == nullptr) unquoted = arena.make<char>(rest.size()).data();
      const char* first = unquoted;
      if (!take_quoted(rest, unquoted)) return "unbalanced quotes";
      words.emplace_back(first, unquoted);
    } else {
      words.push_back(rest.substr(0, rest.find_first_of(kBlanks)));
      rest.remove_prefix(words.back().size());
    }
  }
  return {};
}

}  // namespace

Frame RequestParser::parse(std::string_view input, std::size_t max_bytes,
                           std::vector<std::string_view>& words, Arena& arena) {
  words.clear();
  if (input.empty()) return {};
  if (input[0] != '*') return parse_line(input, max_bytes, words, arena);

  if (checked_bytes_ != 0) {
    if (const Frame rest = parse_array(input, max_bytes, words); !rest.complete()) return rest;
    words.clear();
  }
  return parse_array(input, max_bytes, words);
}

Frame RequestParser::parse_array(std::string_view input, std::size_t max_bytes,
                                 std::vector<std::string_view>& words) {
  const char* const begin = input.data();
  const char* const end = begin + input.size();
  const char* at = begin + std::exchange(checked_bytes_, 0);
  std::size_t left = words_left_;

  if (at == begin) {
    const State state = detail::read_length(++at, end, left);
    if (state != State::Complete) return {state, 0, "expected the number of words after '*'"};
    if (left > kMaxWords) return {State::Broken, 0, "a request has at most 65536 words"};
  }
  for (; left != 0 && at != end; --left) {
    if (*at != '$') return {State::Broken, 0, "expected '$' before a word"};
    const char* word = at + 1;
    std::size_t size = 0;
    const State state = detail::read_length(word, end, size);
    if (state == State::Broken) return {state, 0, "expected the length of a word after '$'"};
    if (state == State::Incomplete) break;
    if (static_cast<std::size_t>(word - begin) + size + 2 > max_bytes) return {State::TooLarge};
    if (static_cast<std::size_t>(end - word) < size + 2) break;
    if (!detail::is_line_end(word + size)) {
      return {State::Broken, 0, "a word is longer than its stated length"};
    }
    words.emplace_back(word, size);
    at = word + size + 2;
  }

  const auto size = static_cast<std::size_t>(at - begin);
  if (size > max_bytes) return {State::TooLarge};
  if (left == 0) return {State::Complete, size};
  checked_bytes_ = size;
  words_left_ = left;
  return {};
}

Frame RequestParser::parse_line(std::string_view input, std::size_t max_bytes,
                                std::vector<std::string_view>& words, Arena& arena) {
  const std::size_t end = input.substr(0, max_bytes).find('\n', std::exchange(checked_bytes_, 0));
  if (end == std::string_view::npos) {
    if (input.size() >= max_bytes) return {State::TooLarge};
    checked_bytes_ = input.size();
    return {};
  }
  const std::string_view problem = split_line(input.substr(0, end), words, arena);
  return {problem.empty() ? State::Complete : State::Malformed, end + 1, problem};
}

}  // namespace mayfly::resp
