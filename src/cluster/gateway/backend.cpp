#include "cluster/gateway/backend.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "cluster/gateway/dispatcher.h"
#include "cluster/gateway/scope_merge.h"
#include "cluster/gateway/watches.h"
#include "cluster/wire/piece_key.h"
#include "engine/verbs.h"

namespace mayfly::cluster {
namespace {

using engine::Operation;
using engine::OwnedResult;
using engine::PieceId;
using engine::Verb;

// A batch takes on no further caller past these, so that no command holds a node for long.
constexpr std::size_t kFullItems = 1024;
constexpr std::size_t kFullBytes = std::size_t{256} << 10;

bool needs_every_primary(const Operation* op) { return op->verb >= Verb::Flush; }

struct RedirectSpotter final : engine::Sink {
  explicit RedirectSpotter(engine::Sink& sink) : next(sink) {}
  void accept(const engine::Result& result) override {
    redirected |= result.redirect != 0;
    next.accept(result);
  }

  engine::Sink& next;
  bool redirected = false;
};

struct PieceHash {
  std::size_t operator()(const PieceId& piece) const {
    std::size_t hash = boost::hash<std::string_view>()(piece.name);
    boost::hash_combine(hash, piece.scope.universe << 8 | piece.index);
    return hash;
  }
};

class ValkeyBackend final : public router::Backend {
 public:
  ValkeyBackend(const Monitor& monitor, net::Loop& loop, router::QueueListener listener)
      : dialler_(monitor.dialler_for(loop)),
        dispatcher_(monitor, loop, ledger_),
        watches_(dialler_, std::move(listener)),
        timer_(loop, [this] { tend(); }) {
    timer_.start(0);
  }

  Task<> run(Operations operations, engine::Sink& sink) override {
    if (operations.empty()) return {};
    if (std::ranges::none_of(operations, needs_every_primary)) return on_pieces(operations, sink);
    return in_stretches(operations, sink);
  }

  void watch(const PieceId& queue, bool wanted) override { watches_.watch(queue, wanted); }

  // Callers resume here alone, so that none runs in the middle of a reply or a retry.
  Millis maintain() override {
    while (!desk_.complete.empty()) {
      resuming_.swap(desk_.complete);
      for (Call* call : resuming_) call->resumed.fire();
      resuming_.clear();
    }
    return kNever;
  }

  void commit() override {
    if (!gathered_.empty()) {
      for (auto& open : open_) open.clear();
    }
    for (BatchPtr& batch : gathered_) dispatcher_.dispatch(std::move(batch));
    gathered_.clear();
    dispatcher_.flush();
    if (!desk_.complete.empty()) dialler_.loop.wake();
  }

 private:
  struct Open {
    Batch* batch = nullptr;
    const Call* last_caller = nullptr;
  };

  Batch& new_batch(const PieceId& piece, bool behind_writes) {
    Batch& batch = *gathered_.emplace_back(std::make_unique<Batch>());
    batch.key = key_of(piece);
    batch.slot = slot_of(batch.key);
    batch.scope = piece.scope;
    batch.behind_writes = behind_writes;
    batch.deadline = dialler_.loop.now() + dialler_.options.timeout;
    return batch;
  }

  // All that one caller wants of a piece goes into one batch, which keeps its order through
  // retries.
  Batch& batch_for(const Call& call, const Operation& op, bool behind_writes) {
    if (op.verb == Verb::Charge && op.piece.name.empty() &&
        !dispatcher_.topology().shards.empty()) {
      Batch& anywhere = new_batch(op.piece, false);
      anywhere.node = dispatcher_.any_primary();
      return anywhere;
    }
    Open& open = open_[behind_writes][op.piece];
    if (open.batch == nullptr ||
        (open.last_caller != &call &&
         (open.batch->most_items >= kFullItems || open.batch->request.size() >= kFullBytes))) {
      open.batch = &new_batch(op.piece, behind_writes);
    }
    open.last_caller = &call;
    return *open.batch;
  }

  Task<> on_pieces(Operations operations, engine::Sink& sink) {
    Call call(desk_, operations, sink);
    const bool writes = std::ranges::any_of(
        operations, [](const Operation* op) { return traits_of(op->verb).writes; });
    Batch* batch = nullptr;
    for (std::uint32_t index = 0; index < operations.size(); ++index) {
      const Operation& op = *operations[index];
      if (index == 0 || op.piece != operations[index - 1]->piece) {
        batch = &batch_for(call, op, writes);
      }
      batch->add(call, index, op);
      if (op.verb == Verb::Admit && op.piece.kind == engine::Kind::Queue) {
        watches_.note_look(op.piece, dispatcher_.topology());
      }
    }
    co_await call.resumed;
  }

  // What comes before an operation on a whole scope is finished first, and what comes after waits.
  Task<> in_stretches(Operations operations, engine::Sink& sink) {
    RedirectSpotter spotter(sink);
    while (!operations.empty() && !spotter.redirected) {
      const auto ordinary = static_cast<std::size_t>(
          std::ranges::find_if(operations, needs_every_primary) - operations.begin());
      if (ordinary != 0) {
        co_await on_pieces(operations.first(ordinary), spotter);
      } else {
        const OwnedResult merged = co_await on_every_primary(*operations.front());
        sink.accept(merged);
      }
      operations = operations.subspan(std::max<std::size_t>(ordinary, 1));
    }
    for (std::size_t left = operations.size(); left != 0; --left) sink.accept({.skipped = true});
  }

  Task<OwnedResult> on_every_primary(const Operation& op) {
    // Without this a flush or an export would pass over a shard whose primary is not known.
    if (!dispatcher_.topology().covers_every_slot()) {
      co_return OwnedResult(Error{Status::InternalError,
                                  "no Valkey node serves some of the data; nothing was written"});
    }
    const auto& shards = dispatcher_.topology().shards;
    const std::vector<const Operation*> copies(shards.size(), &op);
    engine::Collector keeper;
    Call call(desk_, copies, keeper);
    for (std::uint32_t index = 0; index < copies.size(); ++index) {
      Batch& batch = new_batch({.scope = op.piece.scope}, traits_of(op.verb).writes);
      batch.node = shards[index].primary;
      batch.add(call, index, op);
    }
    co_await call.resumed;
    co_return merge_over_nodes(op, keeper.results);
  }

  void tend() {
    timer_.start(dispatcher_.tend());
    watches_.tend(dispatcher_.topology());
    for (auto& [scope, primary] : ledger_.due(dispatcher_.topology(), dialler_.loop.now())) {
      if (!dispatcher_.is_up(primary)) continue;
      Batch& question = new_batch({.scope = scope}, false);
      question.node = std::move(primary);
      question.has_quota = true;
    }
  }

  Dialler dialler_;
  Ledger ledger_;
  Dispatcher dispatcher_;
  Watches watches_;
  net::Timer timer_;
  Call::Desk desk_;
  std::vector<Call*> resuming_;
  // This turn's batches, and those of them that take more: apart from writes, and behind them.
  std::vector<BatchPtr> gathered_;
  boost::unordered_flat_map<PieceId, Open, PieceHash> open_[2];
};

}  // namespace

std::unique_ptr<router::Backend> make_backend(const Monitor& monitor, net::Loop& loop,
                                              router::QueueListener on_queue_changed) {
  return std::make_unique<ValkeyBackend>(monitor, loop, std::move(on_queue_changed));
}

}  // namespace mayfly::cluster
