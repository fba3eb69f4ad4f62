#include <set>

#include "engine/host.h"
#include "engine/result_codec.h"

namespace mayfly::engine {
namespace {

using Verbs = EngineTest;

TEST_F(Verbs, IncrementsRefuseWhatIsNoFiniteNumber) {
  Operation add{
      .verb = Verb::Increment, .piece = kHashed, .key = "k", .value = "1", .delta = 1e308};
  EXPECT_EQ(run(add).number, 1e308);
  EXPECT_EQ(run(add).status, Status::InvalidRequest);
  put(kHashed, "k", "\"1\"");
  EXPECT_EQ(run(add).text, "the value of key 'k' is not a number");

  add.piece = kSorted;
  run({.verb = Verb::Set,
       .piece = kSorted,
       .key = "k",
       .value = "1",
       .sort_key = core::SortKey::of("1")});
  EXPECT_EQ(run(add).status, Status::InvalidRequest);
}

TEST_F(Verbs, WhatCouldNotBeReplayedIsNotWritten) {
  EXPECT_EQ(put(kHashed, "").status, Status::InvalidRequest);
  EXPECT_EQ(put(kSorted, std::string(1024, 'k')).status, Status::InvalidRequest);
  EXPECT_TRUE(effects.empty());
}

TEST_F(Verbs, ATtlAboveTheMostIsADeadline) {
  EXPECT_EQ(put(kHashed, "k", "1", now + 1234).deadline, now + 1234);
  EXPECT_EQ(put(kHashed, "k", "1", now + 2 * kMaxTtl).deadline, now + kMaxTtl);
  put(kHashed, "k", "1", now - 1);
  EXPECT_TRUE(get(kHashed, "k").items.empty());
}

TEST_F(Verbs, RemovingAllFailsOnlyIfAnItemWasLost) {
  const std::string_view first[] = {"a"};
  const auto remove_all_after = [&](auto meanwhile) {
    ask(Verb::Clear, kQueued);
    put(kQueued, "a", "1", kSecond);
    put(kQueued, "b");
    const Receipt receipt = read(2).receipt;
    meanwhile(Operation{.piece = kQueued, .key = "a", .receipt = receipt, .ids = first});
    return run({.verb = Verb::Remove, .all = true, .piece = kQueued, .receipt = receipt}).count;
  };
  for (const Verb verb : {Verb::Remove, Verb::Release, Verb::Cancel}) {
    const auto apply = [&](Operation op) { op.verb = verb, run(op); };
    EXPECT_EQ(remove_all_after(apply), verb == Verb::Cancel ? 0 : 1);
  }
  EXPECT_EQ(remove_all_after([&](auto) { now += kSecond; }), 0);
  EXPECT_EQ(remove_all_after([&](auto) { now += 2 * kSecond, maintain(); }), 0);
}

TEST_F(Verbs, AListOfAnyKindHasFullPagesAndNoEmptyLastOne) {
  for (const bool all : {false, true}) {
    for (const PieceId& piece : {kHashed, kSorted, kQueued}) {
      for (int key = 0; key < 30; ++key) put(piece, std::to_string(key));
      read(7);
      std::set<std::string> met;
      std::string cursor;
      for (int page = 0; page < 3; ++page) {
        const OwnedResult result =
            run({.verb = Verb::List, .all = all, .count = 10, .piece = piece, .cursor = cursor});
        for (const core::ItemView& item : result.items) met.emplace(item.key);
        EXPECT_EQ((cursor = result.text).empty(), page == 2);
      }
      EXPECT_EQ(met.size(), 30U);
      EXPECT_EQ(run({.verb = Verb::List, .count = 1, .piece = piece, .cursor = "0123456789abcdef"})
                    .status,
                Status::InvalidRequest);
    }
  }
}

TEST_F(Verbs, StructuresAreListedByNameWithTheirPiecesSummed) {
  put({kGame, "ab", Kind::HashMap, 3}, "k", "12");
  put({kGame, "ab", Kind::HashMap, 9}, "l", "345");
  put({kGame, "ab", Kind::SortedMap}, "k");
  put({kGame, "aa", Kind::SortedMap}, "k", "1", 1);
  run({.verb = Verb::Shard, .count = 2, .piece = {kGame, "ac", Kind::Queue}});
  put(kQueued, "hidden");
  read(1);
  const Millis added = ++now;
  put(kQueued, "next");

  Operation list{.verb = Verb::Structures, .count = 1, .piece = {kGame}, .key = "a"};
  const OwnedResult first = run(list);
  EXPECT_EQ(first.structures[0].items, 2);
  EXPECT_EQ(first.structures[0].bytes, 5);
  list.cursor = first.text;
  EXPECT_EQ(run(list).structures[0].kind, Kind::SortedMap);
  EXPECT_EQ(run(list).text, "");
  list.all = true;
  list.count = 9;
  EXPECT_EQ(run(list).structures.back().name, "ac");

  list.key = "q";
  EXPECT_EQ(run(list).structures[0].hidden, 1);
  EXPECT_EQ(run(list).structures[0].oldest, added);
  EXPECT_EQ(ask(Verb::Scopes, {kSystemScope}).scopes.size(), 1U);
}

TEST_F(Verbs, TheFirstShardRedirectsThoseWhoDoNotKnowTheCount) {
  Operation shard{.verb = Verb::Shard, .count = 4, .piece = kQueued};
  put(kQueued, "a", "1", 1);
  EXPECT_EQ(run(shard).status, Status::InvalidRequest);
  ++now;
  EXPECT_EQ(run(shard).status, Status::Success);
  EXPECT_EQ(run(shard).status, Status::Success);
  shard.count = 5;
  EXPECT_EQ(run(shard).status, Status::InvalidRequest);

  ask(Verb::Flush);
  maintain();
  const auto results = run_all({{.verb = Verb::Size, .metering = Metering::Free, .piece = kQueued},
                                {.verb = Verb::Set, .piece = kHashed, .key = "k", .value = "1"}});
  EXPECT_EQ(results[0].redirect, 4);
  EXPECT_TRUE(results[1].skipped);
  EXPECT_EQ(ask(Verb::Size).count, 0);

  for (std::uint8_t index = 0; index < 4; ++index) {
    const PieceId piece{kGame, "q", Kind::Queue, index};
    EXPECT_EQ(piece_of(run({.verb = Verb::Add, .shards = 4, .piece = piece, .value = "1"}).text, 4),
              index);
  }
}

TEST(ResultCodec, KeepsEveryFieldAndRefusesWhatIsCutShort) {
  const core::ItemView items[] = {{"k", "[1]", core::SortKey::of("s"), 5, 6, 7, true}};
  const StructureView structures[] = {{Kind::Queue, "q", 1, 2, 3, kNever}};
  const Result full{Status::NoItemFound,
                    true,
                    false,
                    3,
                    true,
                    4,
                    -5,
                    6,
                    7.5,
                    8,
                    9,
                    10,
                    {11, 12},
                    0,
                    "text",
                    items,
                    structures,
                    {&kGame, 1}};
  Buffer bytes;
  encode_result(full, bytes);

  ResultDecoder decoder;
  ByteReader whole(bytes.view());
  const Result back = decoder.decode(whole);
  ASSERT_TRUE(whole.ok());
  const auto fields = [](const Result& one) {
    const core::ItemView& item = one.items[0];
    const StructureView& structure = one.structures[0];
    return std::tie(one.status, one.done, one.redirect, one.skipped, one.units, one.count,
                    one.bytes, one.number, one.etag, one.deadline, one.retry_after, one.receipt,
                    one.text, item.key, item.value, item.sort_key, item.etag, item.deadline,
                    item.deliveries, item.hidden, structure.kind, structure.name, structure.items,
                    structure.bytes, structure.hidden, structure.oldest, one.scopes[0]);
  };
  EXPECT_TRUE(fields(back) == fields(full));

  for (std::size_t size = 0; size < bytes.size(); ++size) {
    ByteReader cut(bytes.view().substr(0, size));
    decoder.decode(cut);
    EXPECT_FALSE(cut.ok());
  }
}

}  // namespace
}  // namespace mayfly::engine
