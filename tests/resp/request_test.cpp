#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "resp/request_parser.h"
#include "resp/writer.h"

namespace mayfly::resp {
namespace {

using State = Frame::State;
using Request = std::vector<std::string>;

struct Parsed {
  Frame frame;
  Request words;
};

Parsed parse(std::string_view input, std::size_t limit = 1000) {
  std::vector<std::string_view> words;
  Arena arena;
  const Frame frame = RequestParser().parse(input, limit, words, arena);
  return {frame, Request(words.begin(), words.end())};
}

TEST(RequestParser, ReadsOneRequestAndLeavesTheNext) {
  const Parsed parsed = parse("*3\r\n$3\r\nGET\r\n$0\r\n\r\n$4\r\na\r\nb\r\n*1\r\n");
  EXPECT_EQ(parsed.frame.state, State::Complete);
  EXPECT_EQ(parsed.frame.size, 29U);
  EXPECT_EQ(parsed.words, (Request{"GET", "", "a\r\nb"}));
}

TEST(RequestParser, SplitsTypedLines) {
  const std::pair<std::string_view, Request> cases[] = {
      {"PING\n", {"PING"}},
      {" a \t b\r\n", {"a", "b"}},
      {"\r\n", {}},
      {"set {\"a\":1}\n", {"set", "{\"a\":1}"}},
      {"'\"a b\"' \"\"\n", {"\"a b\"", ""}},
      {"\"\\x41\\n\\\"\\xZ\" 'it\\'s \\n'\n", {"A\n\"xZ", "it's \\n"}},
  };
  for (const auto& [line, words] : cases) {
    EXPECT_TRUE(parse(line).frame.complete()) << line;
    EXPECT_EQ(parse(line).words, words) << line;
  }
}

TEST(RequestParser, GoesOnAfterUnbalancedQuotes) {
  for (const std::string_view line : {"\"abc\n", "'a'b\n", "\"a\\\n"}) {
    EXPECT_EQ(parse(line).frame.state, State::Malformed) << line;
    EXPECT_EQ(parse(line).frame.size, line.size());
  }
}

TEST(RequestParser, FindsBrokenFraming) {
  for (const std::string_view input :
       {"*x", "*-1\r\n", "*\r\n", "*1\n", "*1\rx", "*1\r\n:1\r\n", "*1\r\n$-1\r\n",
        "*1\r\n$1\r\nab\r\n", "*65537\r\n", "*1\r\n$0000000000000000001\r\n"}) {
    EXPECT_EQ(parse(input).frame.state, State::Broken) << input;
  }
}

TEST(RequestParser, RefusesASizeAsSoonAsItIsAnnounced) {
  const std::string request = "*1\r\n$5\r\nhello\r\n";
  EXPECT_TRUE(parse(request, request.size()).frame.complete());
  EXPECT_EQ(parse("*1\r\n$5\r\n", request.size() - 1).frame.state, State::TooLarge);
  EXPECT_TRUE(parse("1234\n", 5).frame.complete());
  EXPECT_EQ(parse("12345", 5).frame.state, State::TooLarge);
}

TEST(RequestParser, DoesNotLookAgainAtWordsThatItHasChecked) {
  RequestParser parser;
  std::vector<std::string_view> words;
  Arena arena;
  EXPECT_EQ(parser.parse("*3\r\n$1\r\na\r\n", 99, words, arena).state, State::Incomplete);
  EXPECT_EQ(parser.parse("*??????????$1\r\nb\r\n", 99, words, arena).state, State::Incomplete);
}

TEST(RequestParser, GivesTheSameRequestsHoweverTheStreamIsCut) {
  std::mt19937_64 random(1);
  std::vector<Request> sent(300);
  Buffer stream;
  for (Request& request : sent) {
    if (random() % 5 == 0) {
      request = {"typed", "two words"};
      stream.append("typed \"two words\"\r\n");
      continue;
    }
    request.resize(random() % 6);
    for (std::string& word : request) {
      for (auto size = random() % 130; size != 0; --size) word += "\r\n$*1a"[random() % 7];
    }
    Writer(stream).request(std::vector<std::string_view>(request.begin(), request.end()));
  }

  for (const std::size_t most : {1U, 7U, 500U}) {
    RequestParser parser;
    std::vector<std::string_view> words;
    Arena arena;
    Buffer input;
    std::vector<Request> received;
    for (std::string_view rest = stream.view(); !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random() % most);
      rest.remove_prefix(piece.size());
      input.append(piece);
      for (Frame frame; (frame = parser.parse(input.view(), 1000, words, arena)).complete();) {
        received.emplace_back(words.begin(), words.end());
        input.consume(frame.size);
      }
    }
    EXPECT_EQ(received, sent);
  }
}

}  // namespace
}  // namespace mayfly::resp
