#include <gtest/gtest.h>

#include <limits>
#include <string>

#include "resp/reply_parser.h"
#include "resp/writer.h"
#include "support/show_reply.h"

namespace mayfly::resp {
namespace {

using State = Frame::State;
using testing::show;

constexpr std::pair<std::string_view, std::string_view> kReplies[] = {
    {"+OK\r\n", "OK"},
    {"-Bad thing\r\n", "-Bad thing"},
    {":-9223372036854775808\r\n", "-9223372036854775808"},
    {"$4\r\na\r\nb\r\n", "a\r\nb"},
    {"$0\r\n\r\n", ""},
    {"$-1\r\n", "nil"},
    {"*-1\r\n", "nil"},
    {"_\r\n", "nil"},
    {"#t\r\n", "1"},
    {",-1.5e3\r\n", "-1.5e3"},
    {"(123456789012345678901234\r\n", "123456789012345678901234"},
    {"!3\r\nBad\r\n", "-Bad"},
    {"=6\r\ntxt:hi\r\n", "hi"},
    {"*3\r\n*0\r\n*1\r\n:1\r\n~1\r\n+a\r\n", "[[], [1], [a]]"},
    {"%1\r\n+key\r\n*1\r\n_\r\n", "{key, [nil]}"},
    {">2\r\n+message\r\n+x\r\n", "[message, x]"},
    {"*2\r\n|1\r\n+ttl\r\n*1\r\n:5\r\n:1\r\n:2\r\n", "[1, 2]"},
};

TEST(ReplyParser, ReadsEveryTypeOfBothVersions) {
  for (const auto& [reply, shown] : kReplies) {
    const Frame frame = ReplyParser().parse(std::string(reply) + "+next\r\n");
    EXPECT_TRUE(frame.complete()) << reply;
    EXPECT_EQ(frame.size, reply.size()) << reply;
    EXPECT_EQ(show(reply), shown);
  }
}

TEST(ReplyParser, IsCompleteOnlyWithTheLastByte) {
  ReplyParser parser;
  for (const auto& [reply, shown] : kReplies) {
    for (std::size_t size = 0; size < reply.size(); ++size) {
      EXPECT_EQ(parser.parse(std::string(reply.substr(0, size))).state, State::Incomplete) << reply;
    }
    EXPECT_EQ(parser.parse(reply).size, reply.size()) << reply;
  }
}

TEST(ReplyParser, FindsWhatIsNotResp) {
  for (const std::string_view input :
       {"HTTP/1.1 400\r\n", "+OK\n", ":1x\r\n", ":\r\n", ":9223372036854775808\r\n", "$-2\r\n",
        "$1\r\nab\r\n", "#x\r\n", "_x\r\n", "*4294967296\r\n", "*2\r\n:1\r\n?"}) {
    EXPECT_EQ(ReplyParser().parse(input).state, State::Broken) << input;
  }
}

TEST(ReplyReader, SkipsWholeValuesOfAnyDepth) {
  std::string reply = "*2\r\n";
  for (int depth = 0; depth < 100'000; ++depth) reply += "*1\r\n";
  reply += ":1\r\n:2\r\n";
  EXPECT_EQ(ReplyParser().parse(reply).size, reply.size());
  ReplyReader reader(reply);
  EXPECT_EQ(reader.next().count, 2U);
  reader.skip();
  EXPECT_EQ(reader.next().integer, 2);
  EXPECT_TRUE(reader.done());
}

TEST(Writer, DiffersByVersionOnlyInNilAndMaps) {
  const auto written = [](Version version) {
    Buffer out;
    Writer writer(out, version);
    writer.map(2);
    writer.bulk_number(0.1);
    writer.nil();
    writer.bulk_unsigned(std::numeric_limits<std::uint64_t>::max());
    writer.integer(-7);
    return std::string(out.view());
  };
  EXPECT_EQ(written(Version::Resp2),
            "*4\r\n$3\r\n0.1\r\n$-1\r\n$20\r\n18446744073709551615\r\n:-7\r\n");
  EXPECT_EQ(written(Version::Resp3),
            "%2\r\n$3\r\n0.1\r\n_\r\n$20\r\n18446744073709551615\r\n:-7\r\n");
}

TEST(Writer, StatesEveryLength) {
  for (std::size_t size = 0; size < 1100; ++size) {
    Buffer out;
    const std::string text(size, 'x');
    Writer(out).bulk(text);
    ASSERT_EQ(out.view(), "$" + std::to_string(size) + "\r\n" + text + "\r\n");
  }
}

TEST(Writer, KeepsAnErrorOnOneLine) {
  Buffer out;
  Writer(out).error("InvalidRequest", "a\r\n+OK");
  EXPECT_EQ(out.view(), "-InvalidRequest a  +OK\r\n");
}

}  // namespace
}  // namespace mayfly::resp
