#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/effects.h"
#include "engine/lookahead.h"
#include "engine/open_piece.h"
#include "engine/verbs.h"
#include "engine/workspace.h"

namespace mayfly::engine {

// One operation, from its admission to its result. call.cpp has the order of the steps, and
// call_*.cpp the limits and the verbs.
class Call {
 public:
  // Runs `op` and gives `sink` its result. `layout` is the Commons::layout that `hint` was made
  // under. False if it was redirected.
  static bool run(Workspace& space, const Operation& op, Hint& hint, std::uint64_t layout,
                  Millis now, Sink& sink);

 private:
  Call(Workspace& space, const Operation& op, const Hint& hint, Millis now);

  static void free_what_is_due(Workspace& space, const Operation& op, ScopeState& scope,
                               Millis now);
  void serve();
  void perform();
  void size();
  void clear();
  void select_for_effects(const PieceId& id, Piece* piece);
  bool replay();
  std::optional<Result> remembered();
  void remember();

  // call_limits.cpp. What returns false has filled in the refusal.
  bool is_well_formed();
  bool fits_item(std::string_view key, std::string_view value, const core::SortKey& sort_key);
  bool admit();
  bool admit_token();
  bool has_units(WindowTable::Gauge gauge, std::int64_t limit, Status status,
                 std::string_view what);
  void open_gauges();
  void charge();
  bool has_room(core::Tally growth) {
    return (growth.items <= 0 && growth.bytes <= 0) || may_grow(growth);
  }
  bool may_grow(core::Tally growth);
  [[gnu::cold]] bool refuse(Status status, std::string message);
  [[gnu::cold]] bool throttle(Status status, std::string_view figures, Millis wait);
  void refuse_verb() { refuse(Status::InvalidRequest, "this kind of structure cannot do that"); }

  // call_maps.cpp
  template <class Map>
  void perform_on_map();
  template <class Map>
  void give_item(const Map::Place& place);
  template <class Map>
  void set();
  template <class Map>
  void compare_set();
  template <class Map>
  void change_existing();
  template <class Map>
  void store(const Map::Place& place, std::string_view value, const core::SortKey& sort_key);
  template <class Map>
  void write(const Map::Place& place, core::ItemView& fields);
  template <class Map>
  core::Tally growth_of(const Map::Place& place, const core::ItemView& fields) const;
  void increment_value();
  void increment_sort_key();
  void compare_set_many();
  void count_between();
  std::size_t rank_in_other_shards(std::string_view position);
  void read_in_order();

  // call_queues.cpp
  void perform_on_queue();
  void return_hidden();
  void add();
  void read();
  void hide_chosen(Receipt receipt);
  Millis hidden_until() const;
  void end_hold();
  void extend();
  void cancel();
  core::Hold* live_hold(Receipt receipt);
  void announce_queue() const;

  // call_listings.cpp
  void list();
  void list_every_piece();
  std::optional<std::string> fill_page(Piece* piece, std::string_view place);
  bool lists_by_hash() const;
  std::uint64_t listing_id() const;
  void list_structures();
  void list_scopes();
  void shard();
  std::optional<std::string_view> place_of(std::string_view cursor, std::uint64_t listing);

  // Gives `visit` the id of each of the structure's other pieces, and that piece, open and settled.
  // It may empty them.
  void for_other_pieces(auto visit) {
    Structure* structure = piece_.structure();
    if (structure == nullptr) return;
    structure->for_each_index([&](std::uint8_t index) {
      if (index == op_.piece.index) return;
      PieceId id = op_.piece;
      id.index = index;
      OpenPiece other(scope_, id, structure);
      other.settle(now_);
      visit(id, other);
      other.close(now_);
    });
    // The structure goes with its last piece.
    if (piece_.get() == nullptr) piece_.leave(now_, [] {});
  }

  // The piece's items, or empty ones that must stay so.
  template <class Items>
  Items& items() {
    if (piece_.get() != nullptr) return items_of<Items>(*piece_.get());
    return std::get<Items>(space_.absent);
  }

  template <class Items>
  Items::Place find(std::string_view key) {
    Items& all = items<Items>();
    return all.find(key, core::hash_of(key, all.hash_seed(context_)));
  }

  // The operation's own key.
  template <class Items>
  Items::Place find() {
    if (hint_.piece == nullptr) return find<Items>(hint_.key);
    Items& all = items_of<Items>(*hint_.piece);
    if constexpr (std::is_same_v<Items, core::HashMap>) {
      return all.find(hint_.key, hint_.key_hash, hint_.likely);
    } else {
      return all.find(hint_.key, hint_.key_hash);
    }
  }

  // The deadline that the operation asks for, given the one of a live item that is there.
  Millis deadline_for(core::Stamp existing) const;
  // Gives the workspace's items as the result, at a unit each.
  void give_items();

  Workspace& space_;
  core::Context& context_;
  const Operation& op_;
  const Hint& hint_;
  ScopeState& scope_;
  const Limits& limits_;
  const VerbTraits traits_;
  const Millis now_;
  OpenPiece piece_;
  EffectWriter effects_;
  WindowTable::Gauge piece_gauge_;
  WindowTable::Gauge key_gauge_;
  Result result_;
};

}  // namespace mayfly::engine
