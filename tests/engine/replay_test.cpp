#include <deque>
#include <random>
#include <sstream>

#include "engine/host.h"

namespace mayfly::engine {
namespace {

std::vector<PieceId> every_piece() {
  std::vector<PieceId> pieces;
  for (const ScopeId scope : {kGame, ScopeId{300, Scope::Test}}) {
    for (const Kind kind : {Kind::HashMap, Kind::SortedMap, Kind::Queue}) {
      pieces.insert(pieces.end(),
                    {{scope, "a", kind, 0}, {scope, "a", kind, 1}, {scope, "b", kind, 0}});
    }
  }
  return pieces;
}

// Random operations of every verb that writes, in batches.
class History {
 public:
  History(Host& host, std::uint64_t seed) : host_(host), random_(seed) {}

  std::size_t below(std::size_t end) { return random_() % end; }

  void step() {
    std::vector<Operation> batch(1 + below(5));
    for (Operation& op : batch) op = any_operation();
    const std::vector<OwnedResult> results = host_.run_all(batch);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      if (results[index].receipt) reads_.emplace_back(batch[index].piece, results[index].receipt);
    }
    while (reads_.size() > 12) reads_.pop_front();
    host_.now += static_cast<Millis>(below(below(50) == 0 ? 5000 : 40));
    if (below(8) == 0) host_.engine.maintain(host_.now);
  }

 private:
  std::string_view any_key() { return kLetters.substr(below(20), 1 + below(2)); }

  Operation any_operation() {
    static constexpr Verb kOnMaps[] = {Verb::Set,    Verb::Set,   Verb::Set,       Verb::CompareSet,
                                       Verb::Delete, Verb::Touch, Verb::Increment, Verb::Size};
    static constexpr Verb kOnQueues[] = {Verb::Add,    Verb::Add,   Verb::Add,    Verb::Add,
                                         Verb::Read,   Verb::Read,  Verb::Remove, Verb::Release,
                                         Verb::Extend, Verb::Cancel};
    Operation op{.all = below(4) == 0,
                 .uncount = below(2) == 0,
                 .count = static_cast<std::uint32_t>(2 + below(3)),
                 .piece = pieces_[below(pieces_.size())],
                 .key = any_key(),
                 .value = kDigits.substr(0, 1 + below(kDigits.size())),
                 .ttl = below(20) == 0 ? 0 : static_cast<Millis>(below(30000)),
                 .hide = below(10) == 0 ? 0 : static_cast<Millis>(below(9000)),
                 .delta = 1.5};
    if (below(5) == 0) op.once = {1 + below(100), 1};
    op.verb = op.piece.kind == Kind::Queue ? kOnQueues[below(10)] : kOnMaps[below(8)];
    if (op.piece.kind != Kind::HashMap)
      op.sort_key = core::SortKey::of(static_cast<double>(below(4)));
    if (op.piece.kind == Kind::SortedMap && below(3) == 0)
      op.sort_key = core::SortKey::of(any_key());
    if (op.verb == Verb::Add && below(3) == 0) op.key = {};
    if (op.verb >= Verb::Remove && op.verb <= Verb::Extend && !reads_.empty()) {
      std::tie(op.piece, op.receipt) = reads_[below(reads_.size())];
      if (below(2) == 0) op.ids = std::span(kIds).subspan(below(4), 5);
    }
    if (below(150) == 0) op.verb = Verb::Clear;
    if (below(1500) == 0) op.verb = Verb::Flush;
    if (below(1500) == 0) op.verb = Verb::Shard;
    return op;
  }

  static constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  static constexpr std::string_view kDigits = "1234567890123456789012345678901234567890";
  static constexpr std::string_view kIds[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};

  Host& host_;
  std::mt19937_64 random_;
  std::vector<PieceId> pieces_ = every_piece();
  std::deque<std::pair<PieceId, Receipt>> reads_;
};

// What operations show of every piece, and the digests, which cover receipts and ONCE records.
std::string state_of(Host& host) {
  std::ostringstream out;
  for (const PieceId& piece : every_piece()) {
    out << "\ndigest " << host.engine.digest(piece, host.now);
    Operation list{.verb = Verb::List, .count = 1000, .piece = piece};
    list.shards = std::max<std::uint8_t>(host.run(list).redirect, 1);
    out << " shards " << int{list.shards} << " bytes " << host.ask(Verb::Usage, piece).bytes;
    const OwnedResult page = host.run(list);
    for (const core::ItemView& item : page.items) {
      out << "\n  " << item.key << ' ' << item.value << ' ' << item.sort_key.number << ' '
          << item.sort_key.text << ' ' << item.etag << ' ' << item.deadline << ' '
          << item.deliveries << ' ' << item.hidden;
    }
  }
  return out.str();
}

void expect_copy(Host& original, std::string_view effects, bool restoring) {
  Host copy({.seed = 99});
  copy.now = original.now;
  ASSERT_TRUE(restoring ? copy.engine.restore(effects) : copy.engine.apply(effects));
  if (restoring) copy.engine.finish_restore();
  EXPECT_TRUE(copy.effects.empty());
  ASSERT_EQ(state_of(copy), state_of(original));

  copy.now += 2 * kMinute;
  copy.maintain();
  for (const PieceId& piece : every_piece()) copy.engine.drop(piece);
  EXPECT_EQ(copy.engine.memory_used(), 0);
}

void expect_copy(Host& original, std::string_view effects) {
  expect_copy(original, effects, false);
  expect_copy(original, effects, true);
}

TEST(Replay, TheLogGivesTheSameStateEvenIfAppliedTwice) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Host host({.seed = seed});
    History history(host, seed);
    for (int step = 0; step < 1000; ++step) history.step();
    const std::string log(host.effects.view());
    ASSERT_NO_FATAL_FAILURE(expect_copy(host, log)) << seed;
    ASSERT_NO_FATAL_FAILURE(expect_copy(host, log + log)) << seed;
  }
}

TEST(Replay, ASnapshotTakenDuringWritesAndItsLogGiveTheSameState) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Host host({.seed = seed});
    History history(host, seed);
    for (int round = 0; round < 6; ++round) {
      for (int step = 0; step < 150; ++step) history.step();
      host.effects.clear();
      Buffer files;
      host.engine.begin_snapshot();
      while (host.engine.continue_snapshot(files, 1 + history.below(300), host.now)) history.step();
      files.append(host.effects.view());
      ASSERT_NO_FATAL_FAILURE(expect_copy(host, files.view())) << seed;
    }
  }
}

TEST(Replay, AReplicaWhoseTimePassesKeepsUp) {
  Host primary({.seed = 1, .touch_as_put = true});
  Host replica({.seed = 2});
  History history(primary, 3);
  for (int step = 1; step <= 2000; ++step) {
    history.step();
    replica.now = primary.now;
    replica.maintain();
    ASSERT_TRUE(replica.engine.apply(primary.effects.view()));
    primary.effects.clear();
    if (step % 250 == 0) {
      ASSERT_EQ(state_of(replica), state_of(primary));
    }
  }
}

TEST(Replay, DumpsOfAllPiecesGiveTheSameState) {
  Host host;
  History history(host, 4);
  for (int step = 0; step < 1000; ++step) history.step();
  std::string dumps;
  for (const PieceId& piece : every_piece()) {
    host.engine.dump(piece, host.now, [&](std::string_view chunk) { dumps += chunk; });
  }
  expect_copy(host, dumps);
}

TEST(Replay, DamagedEffectsAreRefusedOrLeaveAWorkingEngine) {
  Host host;
  History history(host, 5);
  for (int step = 0; step < 60; ++step) history.step();
  int refused = 0;
  for (int round = 0; round < 300; ++round) {
    std::string damaged(host.effects.view());
    damaged[history.below(damaged.size())] = static_cast<char>(history.below(256));
    if (round % 2 == 0) damaged.resize(history.below(damaged.size()));
    Host copy;
    refused += copy.engine.apply(damaged) ? 0 : 1;
    EXPECT_TRUE(Host().engine.apply(copy.snapshot()));
    EXPECT_EQ(copy.put({kGame, "new", Kind::SortedMap}, "k").status, Status::Success);
  }
  EXPECT_GT(refused, 100);
}

TEST(Replay, AHashMapCursorSurvivesARestart) {
  Host before({.seed = 1});
  for (int key = 0; key < 50; ++key) before.put(kHashed, std::to_string(key));
  const OwnedResult first = before.run({.verb = Verb::List, .count = 20, .piece = kHashed});
  const Operation next{.verb = Verb::List, .count = 99, .piece = kHashed, .cursor = first.text};

  Host after({.seed = 2});
  ASSERT_TRUE(after.engine.apply(before.snapshot()));
  EXPECT_EQ(after.run(next).items.size(), 30U);
  EXPECT_EQ(keys_of(after.run(next)), keys_of(before.run(next)));
}

TEST(Replay, EtagsAndReceiptsDoNotComeBack) {
  Host before;
  const std::uint64_t removed = before.put(kHashed, "k").etag;
  before.ask(Verb::Flush);
  before.put(kQueued, "a");
  const std::string stored = before.snapshot();
  const std::uint64_t lost = before.put(kHashed, "k").etag;
  const Receipt receipt = before.read(1).receipt;

  // The same seed, and a clock that has stood still or gone back.
  for (const Millis step : {Millis{0}, -kDay}) {
    Host after;
    after.now += step;
    ASSERT_TRUE(after.engine.apply(stored));
    after.engine.renew_epoch(after.now);
    EXPECT_GT(after.put(kHashed, "k").etag, std::max(removed, lost));
    EXPECT_NE(after.read(1).receipt, receipt);
  }
  EXPECT_NE(Host({.seed = 1}).put(kHashed, "k").etag, removed);
}

}  // namespace
}  // namespace mayfly::engine
