#include "base/text.h"

#include <gtest/gtest.h>

namespace mayfly {
namespace {

TEST(Text, FindsAByteBeyondAsciiAtEveryPlace) {
  for (std::size_t size = 0; size < 40; ++size) {
    EXPECT_TRUE(is_ascii(std::string(size, '\x7F')));
    for (std::size_t place = 0; place < size; ++place) {
      std::string text(size, 'a');
      text[place] = '\x80';
      EXPECT_FALSE(is_ascii(text)) << size << " " << place;
    }
  }
}

TEST(Text, CountsCodePoints) {
  EXPECT_EQ(count_characters("a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"), 4U);
  for (const char* text :
       {"\x80", "\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xff"}) {
    EXPECT_FALSE(count_characters(text));
  }
}

TEST(Text, QuotesToOneValidLine) {
  EXPECT_EQ(quoted_for_message("a\r\n\xff\xc3\xa9"), "'a\\x0d\\x0a\\xff\xc3\xa9'");
  EXPECT_LT(quoted_for_message(std::string(1000, 'x')).size(), 60U);
}

TEST(Text, HexComesBack) {
  EXPECT_EQ(to_hex("\x01\xff"), "01ff");
  EXPECT_EQ(from_hex("01ff"), "\x01\xff");
  EXPECT_FALSE(from_hex("0g"));
  EXPECT_FALSE(from_hex("012"));
}

}  // namespace
}  // namespace mayfly
