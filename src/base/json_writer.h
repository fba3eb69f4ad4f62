#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/json.h"

namespace mayfly::json {

// Appends one JSON document, placing the commas:
//
//   Writer(out).object().key("sizes").array().integer(1).integer(2).end_array().end_object();
class Writer {
 public:
  explicit Writer(Buffer& out) : out_(out) {}

  Writer& object() { return open('{'); }
  Writer& end_object() { return close('}'); }
  Writer& array() { return open('['); }
  Writer& end_array() { return close(']'); }

  Writer& key(std::string_view name) {
    append_string(next(), name);
    out_.append(':');
    comma_ = false;
    return *this;
  }

  // `text` must be valid UTF-8.
  Writer& string(std::string_view text) {
    append_string(next(), text);
    return *this;
  }
  Writer& integer(std::int64_t value) {
    append_integer(next(), value);
    return *this;
  }
  // `value` must be finite.
  Writer& number(double value) {
    append_number(next(), value);
    return *this;
  }
  // `value` is JSON already.
  Writer& raw(std::string_view value) {
    next().append(value);
    return *this;
  }
  Writer& boolean(bool value) { return raw(value ? "true" : "false"); }
  Writer& null() { return raw("null"); }

 private:
  Buffer& next() {
    if (comma_) out_.append(',');
    comma_ = true;
    return out_;
  }
  Writer& open(char mark) {
    next().append(mark);
    comma_ = false;
    return *this;
  }
  Writer& close(char mark) {
    out_.append(mark);
    comma_ = true;
    return *this;
  }

  Buffer& out_;
  bool comma_ = false;
};

}  // namespace mayfly::json
