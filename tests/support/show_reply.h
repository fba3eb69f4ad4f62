#pragma once

#include <string>

#include "resp/reply_parser.h"

namespace mayfly::testing {

// The next value as one line to compare: `nil`, `7`, `text`, `-Status message`, `[a, [b]]`.
inline std::string show(resp::ReplyReader& reader) {
  using Type = resp::Value::Type;
  const resp::Value value = reader.next();
  if (value.type == Type::Nil) return "nil";
  if (value.type == Type::Integer) return std::to_string(value.integer);
  if (value.type == Type::Text) return std::string(value.text);
  if (value.type == Type::Error) return std::string("-").append(value.text);
  std::string shown = value.type == Type::Map ? "{" : "[";
  for (std::size_t index = 0; index < value.count; ++index) {
    shown.append(index == 0 ? "" : ", ").append(show(reader));
  }
  return shown + (value.type == Type::Map ? "}" : "]");
}

inline std::string show(std::string_view reply) {
  resp::ReplyReader reader(reply);
  return show(reader);
}

}  // namespace mayfly::testing
