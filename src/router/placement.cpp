#include "router/placement.h"

namespace mayfly::router {
namespace {

using engine::Verb;

// A token picks the shard, so that a retry finds its record.
unsigned rotate(const engine::Operation& op, unsigned& turns, unsigned shards) {
  return static_cast<unsigned>((op.once ? op.once.low : turns++) % shards);
}

}  // namespace

bool Placement::place(engine::Operation& op) {
  // Limits would need every piece to admit a command that reads them all.
  const auto reads_all_at_once = [&] {
    return op.all = one_engine_ && !op.limits->throttles_pieces();
  };
  if (op.verb == Verb::List && op.piece.kind == engine::Kind::HashMap) return reads_all_at_once();
  if (op.verb == Verb::List || op.verb == Verb::Structures) return false;  // for their cursors
  if (op.verb >= Verb::Shard) return true;
  if (op.piece.kind == engine::Kind::HashMap) {
    // Whatever the limits are, since they may change before a retry looks for its ONCE record.
    if (op.verb == Verb::Size || op.verb == Verb::Clear) return op.all = one_engine_;
    if (op.key.empty()) return false;
    op.piece.index = engine::piece_of(op.key, engine::kHashMapPieces);
    return true;
  }

  const auto found = sharded_.find(key_of(op.piece));
  if (found == sharded_.end()) {
    op.shards = 1;
    op.piece.index = 0;
    return true;
  }
  Sharding& sharding = found->second;
  op.shards = static_cast<std::uint8_t>(sharding.count);
  if (!op.key.empty()) {
    op.piece.index = engine::piece_of(op.key, sharding.count);
    if (op.verb == Verb::Rank) return reads_all_at_once();
    return op.verb != Verb::Around;
  }
  if (op.verb == Verb::Size || op.verb == Verb::Count) return reads_all_at_once();
  if (op.verb != Verb::Add) return false;
  op.piece.index = static_cast<std::uint8_t>(rotate(op, sharding.adds, sharding.count));
  return true;
}

unsigned Placement::pieces_of(const engine::PieceId& structure) const {
  if (structure.kind == engine::Kind::HashMap) return engine::kHashMapPieces;
  const auto found = sharded_.find(key_of(structure));
  return found == sharded_.end() ? 1 : found->second.count;
}

void Placement::learn(const engine::PieceId& structure, unsigned shards) {
  const StructureKey key(key_of(structure));
  if (shards > 1) {
    sharded_[key].count = shards;
  } else {
    sharded_.erase(key);
  }
}

unsigned Placement::first_to_read(const engine::Operation& op) {
  const auto found = sharded_.find(key_of(op.piece));
  // All-or-nothing reads reserve in one order, so that of two rivals one wins.
  if (found == sharded_.end() || op.all) return 0;
  Sharding& sharding = found->second;
  if (op.verb == Verb::Peek) return sharding.reads % sharding.count;
  return rotate(op, sharding.reads, sharding.count);
}

}  // namespace mayfly::router
