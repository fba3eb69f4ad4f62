#include <string>

#include "base/text.h"
#include "router/merges.h"

namespace mayfly::router {

using engine::Operation;
using engine::OwnedResult;

OwnedResult bad_cursor() {
  return OwnedResult(Error{Status::InvalidRequest, "CURSOR is not one that a listing gave"});
}

Task<OwnedResult> sum_counts(Parts& parts, std::uint64_t pieces) {
  std::vector<Operation> chosen = parts.every_part();
  std::erase_if(chosen, [&](auto& part) { return (pieces >> part.piece.index & 1) == 0; });
  if (!co_await parts.run(std::move(chosen))) co_return parts.failure();
  const engine::Result sum{.count = parts.sum_of_counts()};
  co_return co_await parts.finish(sum, 1);
}

// A cursor is the piece's index and then that piece's own cursor, in hex.
Task<OwnedResult> list_page(Parts& parts) {
  const Operation& whole = parts.whole();
  const auto start = whole.cursor.empty() ? std::string(1, '\0') : from_hex(whole.cursor);
  if (!start || static_cast<unsigned char>(start->front()) >= parts.size()) co_return bad_cursor();
  const unsigned first = static_cast<unsigned char>(start->front());

  // Admission counts only the visible items of a queue.
  const auto is_empty = [&](unsigned piece) {
    return whole.piece.kind != engine::Kind::Queue && parts.is_admitted() &&
           parts.items_in(piece) == 0;
  };
  std::vector<core::ItemView> items;
  items.reserve(whole.count);
  std::string_view cursor = std::string_view(*start).substr(1);
  unsigned piece = first;
  while (piece < parts.size() && (items.size() < whole.count || is_empty(piece))) {
    if (!is_empty(piece)) {
      Operation list = parts.part(piece);
      list.cursor = cursor;
      list.count = whole.count - static_cast<std::uint32_t>(items.size());
      if (!co_await parts.run_one(list)) co_return parts.failure();
      const OwnedResult& page = parts.results().front();
      items.insert(items.end(), page.items.begin(), page.items.end());
      cursor = page.text;
      if (!cursor.empty()) continue;
    }
    cursor = {};
    if (++piece == parts.size() || parts.is_admitted()) continue;
    if (!co_await parts.admit(engine::Metering::Free)) co_return parts.failure();
  }

  std::string next;
  if (piece < parts.size()) next = to_hex(static_cast<char>(piece) + std::string(cursor));
  const std::size_t scanned = piece - first + (cursor.empty() ? 0 : 1);
  const engine::Result page{.text = next, .items = items};
  co_return co_await parts.finish(page, scanned + items.size());
}

}  // namespace mayfly::router
