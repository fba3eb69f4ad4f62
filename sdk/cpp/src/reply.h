#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mayfly/items.h"
#include "resp/reply_parser.h"

// Readers of the parts of a reply. Each takes one whole value.
namespace mayfly::client::reply {

using Reader = resp::ReplyReader;

Done done(Reader& reader);
std::int64_t integer(Reader& reader);
bool flag(Reader& reader);
std::string text(Reader& reader);
double number(Reader& reader);
Etag etag(Reader& reader);
SortKey sort_key(Reader& reader);

// Nil, or what `read` takes.
template <auto read>
auto maybe(Reader& reader) -> std::optional<decltype(read(reader))> {
  if (Reader(reader).next().type != resp::Value::Type::Nil) return read(reader);
  reader.next();
  return std::nullopt;
}

template <auto read>
auto list(Reader& reader) {
  std::vector<decltype(read(reader))> all;
  const std::size_t count = reader.next().count;
  all.reserve(count);
  while (all.size() < count) all.push_back(read(reader));
  return all;
}

// An array with one element for each field of T.
template <class T, auto... read>
T record(Reader& reader) {
  reader.next();
  return T{read(reader)...};
}

template <auto read>
auto page(Reader& reader) {
  reader.next();
  std::optional<std::string> next = maybe<text>(reader);
  return Page<decltype(read(reader))>{list<read>(reader), std::move(next)};
}

}  // namespace mayfly::client::reply
