#include "reply.h"

#include <charconv>

#include "base/json.h"

namespace mayfly::client {

std::string quote(std::string_view text) {
  Buffer json;
  json::append_string(json, text);
  return std::string(json.view());
}

std::optional<std::string> unquote(std::string_view json) {
  if (!json::problem_in(json).empty()) return std::nullopt;
  Arena arena;
  return std::optional<std::string>(json::read_string(json::trim(json), arena));
}

namespace reply {

Done done(Reader& reader) {
  reader.skip();
  return {};
}

std::int64_t integer(Reader& reader) { return reader.next().integer; }

bool flag(Reader& reader) { return integer(reader) != 0; }

std::string text(Reader& reader) { return std::string(reader.next().text); }

double number(Reader& reader) { return json::read_number(reader.next().text).value_or(0); }

Etag etag(Reader& reader) {
  const std::string_view digits = reader.next().text;
  Etag etag = kAbsent;
  std::from_chars(digits.begin(), digits.end(), etag);
  return etag;
}

SortKey sort_key(Reader& reader) {
  const std::string_view json = reader.next().text;
  if (json.empty()) return {};
  if (const auto number = json::read_number(json)) return *number;
  return unquote(json).value_or("");
}

}  // namespace reply
}  // namespace mayfly::client
