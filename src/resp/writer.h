#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/json.h"

namespace mayfly::resp {

enum class Version : std::uint8_t { Resp2 = 2, Resp3 = 3 };

// Appends values to a buffer. A request is array(n), then n times bulk() or one of its forms.
class Writer {
 public:
  explicit Writer(Buffer& out, Version version = Version::Resp2) : out_(out), version_(version) {}

  void array(std::size_t count) { header('*', count); }
  // Followed by a key and a value for each pair. RESP2 has a flat array instead.
  void map(std::size_t pairs) { resp3() ? header('%', pairs) : array(pairs * 2); }
  void nil() { resp3() ? out_.append("_\r\n") : out_.append("$-1\r\n"); }

  void integer(std::int64_t number) {
    char* at = out_.prepare(kHeaderSize);
    *at = ':';
    out_.commit(put_line_end(std::to_chars(at + 1, at + kHeaderSize, number).ptr));
  }

  void bulk(std::string_view bytes) {
    char* at = put_header(out_.prepare(kHeaderSize + bytes.size() + 2), '$', bytes.size());
    out_.commit(put_line_end(Buffer::put(at, bytes)));
  }
  void bulk_unsigned(std::uint64_t number) {
    char digits[kHeaderSize];
    bulk({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
  }
  // As JSON writes it. `number` is finite.
  void bulk_number(double number) {
    char digits[json::kMaxNumberSize];
    bulk({digits, json::put_number(digits, number)});
  }

  // Line breaks in these would end the reply early, so they become spaces.
  void simple(std::string_view text) { line({"+", text}); }
  void error(std::string_view code, std::string_view message) { line({"-", code, " ", message}); }

  void request(std::span<const std::string_view> words) {
    array(words.size());
    for (const std::string_view word : words) bulk(word);
  }
  void request(std::initializer_list<std::string_view> words) {
    request(std::span(words.begin(), words.size()));
  }

 private:
  static constexpr std::size_t kHeaderSize = 24;

  static char* put_line_end(char* at) { return Buffer::put(at, "\r\n"); }

  static char* put_header(char* at, char marker, std::size_t count) {
    *at++ = marker;
    if (count >= 100) return put_line_end(std::to_chars(at, at + kHeaderSize - 1, count).ptr);
    if (count >= 10) *at++ = static_cast<char>('0' + count / 10);
    *at++ = static_cast<char>('0' + count % 10);
    return put_line_end(at);
  }

  bool resp3() const { return version_ == Version::Resp3; }

  void header(char marker, std::size_t count) {
    out_.commit(put_header(out_.prepare(kHeaderSize), marker, count));
  }

  void line(std::initializer_list<std::string_view> parts) {
    const auto breaks_line = [](char byte) { return byte == '\r' || byte == '\n'; };
    for (const std::string_view part : parts) {
      out_.commit(std::replace_copy_if(part.begin(), part.end(), out_.prepare(part.size()),
                                       breaks_line, ' '));
    }
    out_.append("\r\n");
  }

  Buffer& out_;
  Version version_;
};

}  // namespace mayfly::resp
