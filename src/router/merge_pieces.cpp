#include <algorithm>
#include <optional>
#include <string>

#include "engine/cursor.h"
#include "router/merges.h"

namespace mayfly::router {

using engine::Operation;
using engine::OwnedResult;

namespace {

// Admission counts only the visible items of a queue.
std::optional<std::size_t> known_items(const Parts& parts, unsigned piece) {
  if (!parts.is_admitted() || parts.whole().piece.kind == engine::Kind::Queue) return std::nullopt;
  return parts.items_in(piece);
}

// As many pieces as are known to be needed for `room` more items, so that they share a round trip.
std::vector<Operation> plan_lists(const Parts& parts, const engine::Bookmark& from,
                                  std::size_t room) {
  std::vector<Operation> lists;
  for (unsigned piece = from.piece; piece < parts.size() && room > 0; ++piece) {
    const auto items = known_items(parts, piece);
    if (items == 0U) continue;
    Operation& list = lists.emplace_back(parts.part(piece));
    list.cursor = piece == from.piece ? from.cursor : std::string_view();
    list.count = static_cast<std::uint32_t>(room);
    room -= std::min(room, items.value_or(room));
  }
  return lists;
}

}  // namespace

OwnedResult bad_cursor() {
  return OwnedResult(Error{Status::InvalidRequest, std::string(engine::kBadCursor)});
}

Task<OwnedResult> sum_counts(Parts& parts, std::uint64_t pieces) {
  std::vector<Operation> chosen = parts.every_part();
  std::erase_if(chosen, [&](auto& part) { return (pieces >> part.piece.index & 1) == 0; });
  if (!co_await parts.run(std::move(chosen))) co_return parts.failure();
  const engine::Result sum{.count = parts.sum_of_counts()};
  co_return co_await parts.finish(sum, 1);
}

Task<OwnedResult> list_page(Parts& parts) {
  const Operation& whole = parts.whole();
  const auto start = engine::Bookmark::read(whole.cursor, parts.size());
  if (!start) co_return bad_cursor();

  std::vector<core::ItemView> items;
  items.reserve(whole.count);
  engine::Bookmark end = *start;
  for (;;) {
    for (; end.piece < parts.size() && known_items(parts, end.piece) == 0U; ++end.piece) {
      end.cursor.clear();
    }
    if (end.piece == parts.size() || items.size() == whole.count) break;

    const std::vector<Operation> lists = plan_lists(parts, end, whole.count - items.size());
    if (!co_await parts.run(lists)) co_return parts.failure();
    // Pieces may have grown since they were counted. What then does not fit is left.
    for (std::size_t index = 0; index < lists.size(); ++index) {
      const OwnedResult& page = parts.results()[index];
      if (items.size() + page.items.size() > whole.count) break;
      items.insert(items.end(), page.items.begin(), page.items.end());
      end = {lists[index].piece.index + (page.text.empty() ? 1U : 0U), std::string(page.text)};
      if (!end.cursor.empty()) break;
    }
    if (parts.is_admitted() || !end.cursor.empty() || end.piece == parts.size()) continue;
    if (!co_await parts.admit(engine::Metering::Free)) co_return parts.failure();
  }

  const std::string next = end.text(parts.size());
  const engine::Result page{.text = next, .items = items};
  co_return co_await parts.finish(page, end.units(start->piece, items.size()));
}

}  // namespace mayfly::router
