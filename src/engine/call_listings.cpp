// The verbs that list items, structures and scopes, and the one that shards.
#include <fmt/core.h>

#include "engine/call.h"
#include "engine/cursor.h"
#include "engine/listing.h"

namespace mayfly::engine {
namespace {

// A page of structures ends early rather than pass over more than this many without items.
constexpr std::size_t kMostPassedOver = 2000;

// A sharded name takes memory for good, and tests must not be able to fill the store.
constexpr std::int64_t kQuotaPerShardedName = 1024;

StructureView summary_of(const Structure& structure, core::Context& context) {
  StructureView view{.kind = structure.kind, .name = structure.name()};
  structure.for_each_index([&](std::uint8_t index) {
    Piece& piece = *structure.piece(index);
    const core::Tally live = live_in(structure.kind, piece);
    view.items += live.items;
    view.bytes += live.bytes;
    if (structure.kind != Kind::Queue) return;

    const core::OrderIndex& visible = items_of<core::Queue>(piece).visible();
    view.hidden += live.items - visible.live().items;
    std::vector<core::Item*>& next = context.scratch();
    visible.collect_from({}, 1, next);
    if (!next.empty())
      view.oldest = std::min(view.oldest, Millis{core::Queue::state_of(*next[0]).added});
  });
  return view;
}

}  // namespace

std::optional<std::string_view> Call::place_of(std::string_view cursor, std::uint64_t listing) {
  const auto place = open_cursor(cursor, listing);
  if (!place) refuse(Status::InvalidRequest, std::string(kBadCursor));
  return place;
}

bool Call::lists_by_hash() const { return op_.all && op_.piece.kind == Kind::SortedMap; }

// The order of a sorted map's hashes lasts only as long as this engine.
std::uint64_t Call::listing_id() const {
  return lists_by_hash() ? context_.seed : static_cast<std::uint64_t>(op_.piece.kind);
}

// Adds a piece's items to the workspace's. If some do not fit, gives the cursor that leads to them.
std::optional<std::string> Call::fill_page(Piece* piece, std::string_view place) {
  if (piece == nullptr) return std::nullopt;
  std::vector<core::ItemView>& page = space_.items;
  const std::size_t count = std::max(op_.count, 1U);
  const std::size_t before = page.size();
  const Listing items{context_, op_.piece.kind, *piece, lists_by_hash()};
  items.read(place, count - before + 1, now_, page);
  if (page.size() <= count) return std::nullopt;
  page.pop_back();
  return count == before ? "" : seal_cursor(items.place_after(page.back()), listing_id());
}

void Call::list() {
  space_.items.clear();
  if (op_.all && op_.piece.kind == Kind::HashMap) return list_every_piece();
  const auto place = place_of(op_.cursor, listing_id());
  if (!place) return;
  result_.text = space_.text = fill_page(piece_.get(), *place).value_or("");
  give_items();
  if (op_.piece.kind != Kind::HashMap) return;
  result_.units = static_cast<std::uint32_t>(space_.items.size() + 1);
}

void Call::list_every_piece() {
  const auto start = Bookmark::read(op_.cursor, kHashMapPieces);
  if (!start) {
    refuse(Status::InvalidRequest, std::string(kBadCursor));
    return;
  }
  const auto place = place_of(start->cursor, listing_id());
  if (!place) return;

  Bookmark end{kHashMapPieces};
  if (const Structure* map = piece_.structure()) {
    map->for_each_index([&](std::uint8_t index) {
      if (index < start->piece || index > end.piece) return;
      auto rest = fill_page(map->piece(index), index == start->piece ? *place : "");
      if (rest) end = {index, std::move(*rest)};
    });
  }
  result_.text = space_.text = end.text(kHashMapPieces);
  result_.items = space_.items;
  result_.units = static_cast<std::uint32_t>(end.units(start->piece, space_.items.size()));
}

void Call::list_structures() {
  const auto place = place_of(op_.cursor, kStructureListing);
  if (!place) return;
  ScopeState::NameOf::type from{op_.key, Kind::HashMap};
  if (!place->empty()) from = std::max(from, structure_at(*place));

  std::vector<StructureView>& page = space_.structures;
  page.clear();
  std::size_t passed_over = 0;
  ScopeState::ByName& all = scope_.by_name();
  for (auto next = all.lower_bound(from); next != all.end() && next->name().starts_with(op_.key);
       ++next) {
    StructureView view{.kind = next->kind, .name = next->name()};
    if (!scope_.is_flushed(*next)) {
      scope_.settle(*next, now_);
      if (next->kind == Kind::Queue) scope_.return_hidden(*next, now_);
      view = summary_of(*next, context_);
    }
    const bool wanted = view.items > 0 || (op_.all && next->shards > 1);
    if (wanted ? page.size() == std::max(op_.count, 1U) : ++passed_over > kMostPassedOver) {
      space_.text = seal_structure_cursor({view.name, view.kind});
      result_.text = space_.text;
      break;
    }
    if (wanted) page.push_back(view);
  }
  result_.structures = page;
}

void Call::list_scopes() {
  space_.scope_ids.clear();
  result_.done = true;
  for (auto& [id, scope] : space_.scopes.all()) {
    result_.done &= scope.settle(now_, -1, op_.count);
    space_.scopes.reschedule(scope);
    if (scope.live().items > 0 || scope.sharded() > 0) space_.scope_ids.push_back(id);
  }
  result_.scopes = space_.scope_ids;
}

void Call::shard() {
  const unsigned shards = piece_.shards();
  if (op_.piece.kind == Kind::HashMap || op_.piece.index != 0) return refuse_verb();
  piece_.settle(now_);
  if (op_.count < 2 || op_.count > kMaxShards) {
    refuse(Status::InvalidRequest, fmt::format("the shard count must be 2 to {}", kMaxShards));
  } else if (shards > 1 && shards != op_.count) {
    refuse(Status::InvalidRequest,
           fmt::format("the structure has {} shards already, and that cannot change", shards));
  } else if (shards == 1 && piece_.live().items > 0) {
    refuse(Status::InvalidRequest, "only an empty structure can be sharded");
  } else if (shards == 1 && op_.piece.scope.scope == Scope::Test &&
             scope_.sharded() >= limits_.scope_bytes / kQuotaPerShardedName) {
    refuse(Status::TotalMemoryOverLimit,
           fmt::format("this scope has {} sharded structures, the most that its quota allows",
                       scope_.sharded()));
  } else if (shards == 1 && may_grow({})) {
    piece_.set_shards(static_cast<std::uint8_t>(op_.count));
    effects_.shards(op_.count);
    // Those who wait on the first shard alone have to learn of the others.
    if (op_.piece.kind == Kind::Queue) announce_queue();
  }
}

}  // namespace mayfly::engine
