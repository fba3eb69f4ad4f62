#include "base/json.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace mayfly::json {
namespace {

TEST(Json, AcceptsEveryKindOfValue) {
  for (const char* text : {"1", "-0.5e3", " true ", "null", R"("a\u0000\ud83d\ude00")", "[]",
                           R"({"a":[1,{"b":null}]})", "100000000000000000000000000000", "1e999"}) {
    EXPECT_EQ(problem_in(text), "") << text;
  }
}

TEST(Json, RefusesWhatIsNotOneValue) {
  for (const char* text : {"", " ", "01", "1 2", "[1,]", "{a:1}", "NaN", "tru", R"("\ud83d")",
                           R"("\ude00")", R"("\ud83dx")", "\"\xff\"", "\"\xed\xa0\x80\"",
                           "\"\xc0\x80\"", "\"\n\"", "1.", "-", "[1"}) {
    EXPECT_NE(problem_in(text), "") << text;
  }
}

TEST(Json, NamesInvalidUtf8AtEveryPlaceOfAValue) {
  for (const char* bad :
       {"\xff", "\x80", "\xc3", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    for (std::string before; before.size() < 140; before += before.size() % 3 == 0 ? "a" : "é") {
      ASSERT_EQ(problem_in('"' + before + '"'), "");
      ASSERT_EQ(problem_in('"' + before + bad + '"'), "it is not valid UTF-8");
      ASSERT_EQ(problem_in("[{\"\\n" + before + bad + "\":1}]"), "it is not valid UTF-8");
    }
  }
  EXPECT_EQ(scan("[\"é\"] \xff").value, "[\"é\"]");
}

TEST(Json, NestsExactlyToTheLimit) {
  const auto nested = [](std::size_t n) { return std::string(n, '[') + std::string(n, ']'); };
  EXPECT_EQ(problem_in(nested(kMaxDepth)), "");
  EXPECT_EQ(problem_in(nested(kMaxDepth + 1)), "it is nested more than 1024 deep");
}

TEST(Json, NumbersComeBackAsTheSameDouble) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const auto number = std::bit_cast<double>(random());
    if (!std::isfinite(number)) continue;
    Buffer text;
    append_number(text, number);
    ASSERT_EQ(problem_in(text.view()), "");
    ASSERT_EQ(read_number(text.view()), number);
  }
}

TEST(Json, ReadsOnlyFiniteNumbers) {
  for (const char* text : {"", "inf", "nan", "1e999", "1x", "\"1\"", "-", "0x10"}) {
    EXPECT_FALSE(read_number(text)) << text;
  }
  EXPECT_FALSE(std::signbit(*read_number("-0.0")));
  EXPECT_EQ(read_number("1e-999"), 0);
}

TEST(Json, StringsComeBack) {
  const std::string text("a\"\\\n\0\xc3\xa9", 7);
  Buffer quoted;
  Arena arena;
  append_string(quoted, text);
  ASSERT_EQ(problem_in(quoted.view()), "");
  EXPECT_EQ(read_string(quoted.view(), arena), text);
}

TEST(Json, WalksMembersAndElementsAsText) {
  Arena arena;
  std::vector<std::string> seen;
  EXPECT_EQ(for_each_member(R"( {"\u0061" : [1, 2.50] , "b":7} )", arena,
                            [&](std::string_view name, std::string_view value) {
                              seen.emplace_back(name);
                              seen.emplace_back(value);
                            }),
            "");
  EXPECT_EQ(for_each_element("[1, 2.50]", [&](std::string_view v) { seen.emplace_back(v); }), "");
  EXPECT_EQ(seen, (std::vector<std::string>{"a", "[1, 2.50]", "b", "7", "1", "2.50"}));
  for (const char* text : {"[1,]", "[1 2]", "[1] x", "{}", "["}) {
    EXPECT_NE(for_each_element(text, [](std::string_view) {}), "") << text;
  }
}

}  // namespace
}  // namespace mayfly::json
