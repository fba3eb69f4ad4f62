#include "engine/call.h"

#include <algorithm>

namespace mayfly::engine {
namespace {

constexpr Limits kSystemLimits{.value_bytes = kMaxValueBytes};

// The most quota bytes that an operation can add.
std::int64_t bytes_brought_by(const Operation& op) {
  std::size_t bytes = op.key.size() + op.value.size() + op.sort_key.text.size() + 32;
  for (const Step& step : op.steps) {
    bytes += step.key.size() + step.value.size() + step.sort_key.text.size() + 8;
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

[[gnu::always_inline]] inline Call::Call(Workspace& space, const Operation& op, const Hint& hint,
                                         Millis now)
    : space_(space),
      context_(space.scopes.commons.context),
      op_(op),
      hint_(hint),
      scope_(*hint.scope),
      limits_(op.piece.scope.scope == Scope::System ? kSystemLimits : *op.limits),
      traits_(traits_of(op.verb)),
      now_(now),
      piece_(scope_, op.piece, hint.structure),
      effects_(space.scopes.commons.options.effects) {}

bool Call::run(Workspace& space, const Operation& op, Hint& hint, std::uint64_t layout, Millis now,
               Sink& sink) {
  if (op.once || traits_of(op.verb).stores) free_what_is_due(space, op, *hint.scope, now);
  if (layout != space.scopes.commons.layout) {
    hint.structure = hint.scope->find(op.piece.kind, op.piece.name, hint.name_hash);
    hint.piece = nullptr;
  }
  Call call(space, op, hint, now);
  call.serve();
  if (op.verb != Verb::Get) call.piece_.close(now);
  sink.accept(call.result_);
  return call.result_.redirect == 0;
}

// Comes before the piece is opened, since it may change any piece.
void Call::free_what_is_due(Workspace& space, const Operation& op, ScopeState& scope, Millis now) {
  if (op.once && scope.once_bytes() >= op.limits->once_bytes) {
    for (core::Budget budget = 0; budget <= 0 && scope.once_bytes() >= op.limits->once_bytes;) {
      scope.expire_once(now, budget = 64);
    }
  }
  if (!traits_of(op.verb).stores) return;
  const std::int64_t bytes = bytes_brought_by(op);
  if (space.scopes.memory_used() > space.scopes.commons.options.max_memory - bytes) {
    space.scopes.make_room(bytes, now);
  }
  const std::int64_t roomy = op.limits->scope_bytes - op.limits->bytes_elsewhere - bytes;
  if (scope.live().bytes > roomy) scope.settle(now, roomy, 0);
}

[[gnu::always_inline]] inline void Call::serve() {
  const bool is_first = op_.piece.index == 0 && op_.piece.kind != Kind::HashMap;
  if (is_first && !traits_.housekeeping && op_.shards != piece_.shards()) {
    result_.redirect = piece_.shards();
    return;
  }
  if (op_.piece.kind == Kind::Queue && !traits_.housekeeping) return_hidden();
  if (traits_.writes) {
    if ((op_.once && replay()) || !is_well_formed()) return;
    select_for_effects(op_.piece, piece_.get());
  }

  if (op_.verb == Verb::Admit) {
    piece_.settle(now_);
    const bool is_queue = op_.piece.kind == Kind::Queue;
    result_.count = (is_queue ? items<core::Queue>().visible().live() : piece_.live()).items;
    result_.done = op_.once && remembered();
    if (!result_.done) admit();
    return;
  }
  if (!admit()) return;
  result_.units = traits_.housekeeping ? 0 : 1;
  perform();
  if (op_.once && traits_.writes && result_.status == Status::Success) remember();
  charge();
}

void Call::perform() {
  switch (op_.verb) {
    case Verb::Size:
      return size();
    case Verb::Clear:
      return clear();
    case Verb::List:
      return list();
    case Verb::Shard:
      return shard();
    case Verb::Charge:
      result_.units = op_.count;
      return;
    case Verb::Flush:
      piece_.leave(now_, [&] { space_.scopes.flush(scope_, now_); });
      return effects_.flush(scope_.id());
    case Verb::Usage:
      piece_.leave(now_, [&] { result_.done = scope_.settle(now_, -1, op_.count); });
      result_.bytes = scope_.live().bytes;
      result_.count = scope_.units.used(now_);
      return;
    case Verb::Structures:
      return piece_.leave(now_, [&] { list_structures(); });
    case Verb::Scopes:
      return piece_.leave(now_, [&] { list_scopes(); });
    default:
      break;
  }
  if (op_.piece.kind == Kind::HashMap) return perform_on_map<core::HashMap>();
  if (op_.piece.kind == Kind::SortedMap) return perform_on_map<core::SortedMap>();
  perform_on_queue();
}

void Call::select_for_effects(const PieceId& id, Piece* piece) {
  if (id.kind != Kind::HashMap) return effects_.select(id, 0);
  const std::uint32_t new_seed = space_.scopes.commons.hash_map_seed;
  effects_.select(id, piece != nullptr ? items_of<core::HashMap>(*piece).seed() : new_seed);
}

void Call::size() {
  const auto count = [&](Piece* piece) {
    if (piece == nullptr) return;
    result_.count += op_.visible && op_.piece.kind == Kind::Queue
                         ? items_of<core::Queue>(*piece).visible().live().items
                         : live_in(op_.piece.kind, *piece).items;
  };
  if (!op_.all) {
    piece_.settle(now_);
    return count(piece_.get());
  }
  piece_.leave(now_, [&] {
    Structure* structure = scope_.find(op_.piece.kind, op_.piece.name, hint_.name_hash);
    if (structure == nullptr) return;
    scope_.settle(*structure, now_);
    if (op_.visible && op_.piece.kind == Kind::Queue) scope_.return_hidden(*structure, now_);
    structure->for_each_index([&](std::uint8_t index) { count(structure->piece(index)); });
  });
}

void Call::clear() {
  const auto clear_one = [&](const PieceId& id, OpenPiece& open) {
    select_for_effects(id, open.get());
    if (open.get() == nullptr) return;
    result_.count += open.live().items;
    open.clear();
    effects_.clear();
  };
  if (op_.all) for_other_pieces(clear_one);
  piece_.settle(now_);
  clear_one(op_.piece, piece_);
}

// The reply that is remembered for the operation's token, if it still stands.
std::optional<Result> Call::remembered() {
  if (piece_.get() == nullptr || piece_.get()->once == nullptr) return std::nullopt;
  const OnceRecord* record = piece_.get()->once->log.find(op_.once);
  if (record == nullptr || record->deadline.get() <= now_) return std::nullopt;
  ByteReader bytes(record->reply());
  const Result reply = space_.decoder.decode(bytes);
  const bool is_read = reply.receipt && op_.piece.kind == Kind::Queue;
  if (is_read && live_hold(reply.receipt) == nullptr) return std::nullopt;
  return reply;
}

bool Call::replay() {
  const std::optional<Result> reply = remembered();
  if (!reply) return false;
  result_ = *reply;
  result_.replayed = true;
  return true;
}

void Call::remember() {
  // The receipt of a read that hides nothing is dead already.
  if (op_.verb == Verb::Read && op_.hide == 0) return;
  const std::uint32_t units = std::exchange(result_.units, 0);
  space_.reply.clear();
  encode_result(result_, space_.reply);
  result_.units = units;
  effects_.once(piece_.remember(op_.once, now_ + kOnceLifetime, space_.reply.view()));
}

Millis Call::deadline_for(core::Stamp existing) const {
  Millis ttl = op_.ttl;
  if (ttl == kKeepTtl) {
    if (existing.lives_at(now_)) return existing.deadline();
    ttl = kMaxTtl;
  } else if (ttl > kMaxTtl) {
    ttl = std::clamp<Millis>(ttl - now_, 0, kMaxTtl);
  }
  if (ttl == kMaxTtl && op_.piece.scope.scope == Scope::System) return core::kLastDeadline;
  return std::min(now_ + ttl, core::kLastDeadline);
}

void Call::give_items() {
  result_.items = space_.items;
  result_.units = std::max(static_cast<std::uint32_t>(space_.items.size()), 1U);
}

}  // namespace mayfly::engine
