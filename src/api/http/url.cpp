#include "api/http/url.h"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace mayfly::http {
namespace {

namespace urls = boost::urls;

std::optional<std::string_view> decode(std::string_view text, bool in_query, Arena& arena) {
  if (text.find('%') == text.npos && !(in_query && text.find('+') != text.npos)) return text;
  const auto escaped = urls::make_pct_string_view(text);
  if (!escaped) return std::nullopt;
  urls::encoding_opts options;
  options.space_as_plus = in_query;
  return arena.keep(escaped->decode(options));
}

}  // namespace

std::string percent_encoded(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

char* put_percent_encoded(char* at, std::string_view text) {
  return at + urls::encode(at, text.size() * 3, text, urls::unreserved_chars);
}

std::optional<std::string_view> decode_segment(std::string_view segment, Arena& arena) {
  return decode(segment, false, arena);
}

bool decode_query(std::string_view query, Arena& arena, std::vector<Field>& fields) {
  while (!query.empty()) {
    const std::string_view pair = query.substr(0, query.find('&'));
    query.remove_prefix(std::min(pair.size() + 1, query.size()));
    const std::size_t equals = std::min(pair.find('='), pair.size());
    const auto name = decode(pair.substr(0, equals), true, arena);
    const auto value = decode(pair.substr(std::min(equals + 1, pair.size())), true, arena);
    if (!name || !value) return false;
    if (!name->empty()) fields.push_back({*name, *value});
  }
  return true;
}

}  // namespace mayfly::http
