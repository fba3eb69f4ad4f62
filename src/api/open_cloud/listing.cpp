#include "api/open_cloud/listing.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"

namespace mayfly::open_cloud {
namespace {

// The two fields of a bound, each in JSON or empty.
struct Terms {
  std::string_view key;
  std::string_view sort_key;
};

std::string_view bound_of(const Terms& terms, Arena& arena) {
  if (terms.key.empty() && terms.sort_key.empty()) return {};
  Buffer text;
  json::Writer out(text);
  out.object();
  if (!terms.key.empty()) out.key("key").raw(terms.key);
  if (!terms.sort_key.empty()) out.key("sortKey").raw(terms.sort_key);
  out.end_object();
  return arena.keep(text.view());
}

bool take_word(std::string_view& text, std::string_view word) {
  json::skip_space(text);
  if (!equals_ignoring_case(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

// A number, or a string in either kind of quotes, as JSON. Empty if there is none.
std::string_view take_literal(std::string_view& text, Arena& arena) {
  json::skip_space(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    const std::string_view number = text.substr(0, text.find_first_of(" \t&"));
    text.remove_prefix(number.size());
    return json::read_number(number) ? number : std::string_view{};
  }
  std::string quoted = "\"";
  std::size_t at = 1;
  for (; at < text.size() && text[at] != text[0]; ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped) ++at;
    if (text[at] == '"' || (escaped && text[at] != '\'')) quoted += '\\';
    quoted += text[at];
  }
  quoted += '"';
  if (at == text.size() || !json::problem_in(quoted).empty()) return {};
  text.remove_prefix(at + 1);
  return arena.keep(quoted);
}

// What is wrong with the term, or empty.
std::string_view take_term(std::string_view& text, Terms& lower, Terms& upper, Arena& arena) {
  const bool on_id = take_word(text, "id");
  if (!on_id && !take_word(text, "sortKey")) return "a term starts with id or sortKey";
  const bool greater = json::take(text, '>');
  if ((!greater && !json::take(text, '<')) || text.starts_with('=')) {
    return "the only comparisons are < and >";
  }
  const std::string_view literal = take_literal(text, arena);
  if (on_id && !literal.starts_with('"')) return "id is compared with a quoted string";
  if (literal.empty()) return "sortKey is compared with a number or a quoted string";

  Terms& terms = greater ? lower : upper;
  std::string_view& field = on_id ? terms.key : terms.sort_key;
  if (!field.empty()) return "each field takes one < and one > at most";
  field = literal;
  return {};
}

constexpr std::size_t kCheckSize = 8;

std::string check_of(const Listing& listing, std::string_view position) {
  std::uint64_t hash = listing.descending ? 1 : 0;
  for (const auto part : {listing.map, listing.bounds.lower, listing.bounds.upper, position}) {
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  }
  return fmt::format("{:08x}", static_cast<std::uint32_t>(hash));
}

}  // namespace

Expected<Bounds> read_filter(std::string_view filter, Arena& arena) {
  std::string_view rest = json::trim(filter);
  if (rest.empty()) return Bounds{};
  Terms lower;
  Terms upper;
  std::string_view problem;
  do {
    problem = take_term(rest, lower, upper, arena);
  } while (problem.empty() && take_word(rest, "&&"));
  if (problem.empty() && !rest.empty()) problem = "terms are joined by &&";
  if (!problem.empty()) {
    return invalid(fmt::format("filter {} is not valid: {}", quoted_for_message(filter), problem));
  }
  return Bounds{bound_of(lower, arena), bound_of(upper, arena)};
}

Expected<bool> read_order(std::string_view order_by) {
  std::string_view rest = order_by;
  take_word(rest, "id");
  const bool descending = take_word(rest, "desc");
  if (!descending) take_word(rest, "asc");
  if (json::trim(rest).empty()) return descending;
  return invalid("orderBy must be asc, desc, id or id desc, not " + quoted_for_message(order_by));
}

std::string Listing::token_after(const core::ItemView& last) const {
  Buffer position;
  json::Writer out(position);
  out.object().key("key").string(last.key);
  const core::SortKey& sort_key = last.sort_key;
  if (sort_key.type == core::SortKey::Type::Number) out.key("sortKey").number(sort_key.number);
  if (sort_key.type == core::SortKey::Type::String) out.key("sortKey").string(sort_key.text);
  out.end_object();
  return check_of(*this, position.view()) + to_hex(position.view());
}

Expected<std::string_view> Listing::position_in(std::string_view token, Arena& arena) const {
  const auto position = from_hex(token.substr(std::min(kCheckSize, token.size())));
  if (!position || !token.starts_with(check_of(*this, *position))) {
    return invalid("pageToken is not from a listing of this map with this orderBy and filter");
  }
  return arena.keep(*position);
}

}  // namespace mayfly::open_cloud
