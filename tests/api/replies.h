#pragma once

#include <string>
#include <string_view>

#include "base/json_writer.h"

namespace mayfly::testing {

// What follows the first `"name":` in `text`: a string without its quotes, or other JSON.
inline std::string member(std::string_view text, const std::string& name) {
  const std::size_t at = text.find('"' + name + "\":");
  if (at == text.npos) return {};
  const std::string_view value = json::scan(text.substr(at + name.size() + 3)).value;
  Arena arena;
  return std::string(json::read_string(value, arena).value_or(value));
}

// A batch of one command, whose words are as RESP takes them.
inline std::string batch_of(const auto& words) {
  Buffer body;
  json::Writer out(body);
  out.object().key("text").boolean(true).key("commands").array().array();
  for (const std::string_view word : words) out.string(word);
  out.end_array().end_array().end_object();
  return std::string(body.view());
}

}  // namespace mayfly::testing
