#pragma once

#include <cstdint>

#include "engine/scope_state.h"

namespace mayfly::engine {

// One piece, which may not exist, while it is read or changed. Call close() afterwards.
class OpenPiece {
 public:
  // `structure` is the scope's answer to find(). `id` must outlive this.
  OpenPiece(ScopeState& scope, const PieceId& id, Structure* structure)
      : scope_(scope),
        id_(id),
        structure_(structure),
        piece_(structure == nullptr ? nullptr : structure->piece(id.index)),
        before_(live()) {}

  Piece* get() const { return piece_; }
  Structure* structure() const { return structure_; }
  // The shard count that this piece keeps, which only the first does.
  std::uint8_t shards() const {
    return piece_ == nullptr || id_.index > 0 ? 1 : structure_->shards;
  }
  core::Tally live() const {
    return piece_ == nullptr ? core::Tally{} : live_in(id_.kind, *piece_);
  }
  // The scope's items with the changes so far.
  core::Tally scope_live() const { return scope_.live() += live() - before_; }

  Piece& create() {
    if (piece_ != nullptr) return *piece_;
    if (structure_ == nullptr) structure_ = &scope_.add_structure(id_.kind, id_.name);
    return *(piece_ = &scope_.add_piece(*structure_, id_.index));
  }

  void settle(Millis now) {
    if (piece_ != nullptr) with_items(id_.kind, *piece_, [&](auto& items) { items.settle(now); });
  }

  void clear() {
    if (piece_ != nullptr) scope_.clear(id_.kind, *piece_);
  }

  void strip() {
    if (piece_ != nullptr) scope_.strip(*structure_, id_.index);
  }

  void set_shards(std::uint8_t shards) {
    create();
    scope_.set_shards(*structure_, shards);
  }

  const OnceRecord& remember(OnceId id, Millis deadline, std::string_view reply) {
    create();
    return scope_.remember(*structure_, id_.index, id, deadline, reply);
  }

  void close(Millis now) {
    if (piece_ != nullptr) scope_.account(*structure_, id_.index, before_, now);
  }

  // Closes the piece for `work` that may change any piece, and opens it again.
  void leave(Millis now, auto work) {
    close(now);
    work();
    structure_ = scope_.find(id_.kind, id_.name);
    piece_ = structure_ == nullptr ? nullptr : structure_->piece(id_.index);
    before_ = live();
  }

 private:
  ScopeState& scope_;
  const PieceId& id_;
  Structure* structure_;
  Piece* piece_;
  core::Tally before_;
};

}  // namespace mayfly::engine
