// Faults that users of other stores have run into, each with its right result.
#include "router/history.h"

namespace mayfly::testing {
namespace {

using KnownFaults = RigTest;

TEST_P(KnownFaults, SizeLeavesOutExpiredItems) {
  for (int i = 0; i < 5; ++i) {
    const char* ttl = i < 3 ? "5" : "60";
    a(fmt::format("HM.SET s k{} 1 TTL {}", i, ttl));
    a(fmt::format("SM.SET s k{} 1 TTL {}", i, ttl));
    a(fmt::format("Q.ADD s 1 TTL {}", ttl));
  }
  rig.clock.advance(6 * kSecond);
  a.start({"HM.SIZE s", "SM.SIZE s", "Q.SIZE s"});
  rig.settle();
  for (const auto& reply : a.replies) EXPECT_EQ(reply.text, "2");
}

TEST_P(KnownFaults, ARefusedWriteLeavesNoTrace) {
  const auto value = [](std::size_t bytes) { return '"' + std::string(bytes - 2, 'v') + '"'; };
  EXPECT_EQ(a("SM.SET m k " + value(32768) + " TTL 100 SORTKEY 1"), "0");
  const std::string item = a("SM.ITEM m k");
  const std::string memory = a.budget("memoryUsed");
  const std::string etag = History::tokens_of(item)[5];
  EXPECT_EQ(a("SM.SET m k " + value(32769) + " TTL 5 SORTKEY 2"), "-ItemValueSizeTooLarge");
  EXPECT_EQ(a("SM.CAS m k " + etag + " " + value(32769) + " SORTKEY 2"), "-ItemValueSizeTooLarge");
  EXPECT_EQ(a("SM.ITEM m k"), item);
  EXPECT_EQ(a.budget("memoryUsed"), memory);
}

TEST_P(KnownFaults, AnUpdateCanKeepItsDeadline) {
  const std::string etag = History::tokens_of(a("HM.CAS m k 0 1 TTL 100"))[3];
  rig.advance(60 * kSecond);
  a("HM.CAS m k " + etag + " 2 KEEPTTL");
  rig.advance(39 * kSecond);
  EXPECT_EQ(a("HM.GET m k"), "2");
  rig.advance(2 * kSecond);
  EXPECT_EQ(a("HM.GET m k"), "nil");
}

TEST_P(KnownFaults, ZeroIsNotTheDefaultTtl) {
  std::vector<std::unique_ptr<Client>> rivals(20);
  for (auto& rival : rivals) {
    rival = std::make_unique<Client>(rig);
    rival->start({"HM.CAS locks ana 0 1 TTL 30"});
  }
  rig.settle();
  std::vector<std::string> winning_etags;
  for (auto& rival : rivals) {
    const auto tokens = History::tokens_of(rival->last().text);
    if (tokens[1] == "1") winning_etags.push_back(tokens[3]);
  }
  ASSERT_EQ(winning_etags.size(), 1U);
  a("HM.CAS locks ana 0 2 TTL 0");
  EXPECT_EQ(a("HM.GET locks ana"), "1");
  a("HM.CAS locks ana " + winning_etags[0] + " 1 TTL 0");
  EXPECT_EQ(a("HM.GET locks ana"), "nil");
}

TEST_P(KnownFaults, AStaleReceiptDeletesNothing) {
  a("Q.ADD q 1");
  a("Q.READ q 1 HIDE 5");
  rig.advance(6 * kSecond);
  b("Q.READ q 1 HIDE 5");
  rig.advance(kSecond);
  EXPECT_EQ(c("Q.REMOVE q " + a.receipt()), "0");
  EXPECT_EQ(c("Q.SIZE q"), "1");
  EXPECT_EQ(c("Q.REMOVE q " + b.receipt()), "1");
  EXPECT_EQ(c("Q.SIZE q"), "0");
}

TEST_P(KnownFaults, AWaiterWakesForAReturningItem) {
  a("Q.ADD q 1 ID x");
  a("Q.READ q 1 HIDE 3");
  rig.advance(kSecond);
  b("Q.READ q 1 WAIT 20");
  rig.advance(1999);
  EXPECT_TRUE(b.busy());
  EXPECT_EQ(rig.router.tick(), rig.clock.now() + 1);
  rig.advance(1);
  EXPECT_EQ(b.items(), "[[x,1,0,2]]");
}

Task<> work_in_slices(Rig& rig, int& slices) {
  for (int left = 5; left > 0; --left) {
    co_await rig.router.sleep(1);
    rig.clock.advance(2);
    ++slices;
  }
}

TEST_P(KnownFaults, JobsThatWorkLongerThanTheySleepLetEachTurnEnd) {
  int slices = 0;
  const Task<> one = work_in_slices(rig, slices);
  const Task<> other = work_in_slices(rig, slices);
  for (int turn = 1; turn <= 5; ++turn) {
    rig.clock.advance(1);
    rig.router.tick();
    EXPECT_EQ(slices, 2 * turn);
  }
}

TEST_P(KnownFaults, ADeadLongPollSwallowsNothing) {
  a("Q.READ q 1 WAIT 20");
  a.session.close();
  b("Q.ADD q 1 ID x");
  b("Q.READ q 1");
  EXPECT_EQ(b.items(), "[[x,1,0,1]]");
}

TEST_P(KnownFaults, OneCanLookLeaveAndHandBack) {
  for (const std::string id : {"a", "b", "c"}) a("Q.ADD q 1 ID " + id);
  EXPECT_EQ(a("Q.PEEK q 2"), "[[a,1,0,0],[b,1,0,0]]");
  EXPECT_EQ(a("Q.PEEK q 2"), "[[a,1,0,0],[b,1,0,0]]");
  EXPECT_EQ(a("Q.CANCEL q b"), "1");
  a("Q.READ q 2");
  EXPECT_EQ(a.items(), "[[a,1,0,1],[c,1,0,1]]");
  EXPECT_EQ(c("Q.RELEASE q " + a.receipt()), "2");
  b("Q.READ q 2");
  EXPECT_EQ(b.items(), "[[a,1,0,2],[c,1,0,2]]");
  EXPECT_EQ(c("Q.REMOVE q " + a.receipt()), "0");
}

TEST_P(KnownFaults, TiesDoNotBreakPaging) {
  for (int i = 0; i < 250; ++i) a(fmt::format("SM.SET m k{} 1 SORTKEY 5", i));
  const auto page_through = [&](const std::string& direction, const std::string& bound) {
    std::vector<std::string> keys;
    for (const std::size_t total : {100U, 200U, 250U}) {
      const std::string from =
          keys.empty() ? "" : fmt::format(R"( {} {{"key":"{}","sortKey":5}})", bound, keys.back());
      for (const auto& token :
           History::tokens_of(a(fmt::format("SM.RANGE m {} 100{}", direction, from)))) {
        if (token[0] == 'k') keys.push_back(token);
      }
      EXPECT_EQ(keys.size(), total);
    }
    return keys;
  };
  const auto ascending = page_through("ASC", "GT");
  EXPECT_EQ(std::set(ascending.begin(), ascending.end()).size(), 250U);
  EXPECT_EQ(page_through("DESC", "LT"), std::vector(ascending.rbegin(), ascending.rend()));
}

TEST_P(KnownFaults, TheQuotaShrinksWithoutEvicting) {
  rig.set_universe(policy::Preset::Roblox);
  const std::string kilobyte = '"' + std::string(1022, 'v') + '"';
  a("MS.USERS all 1000");
  for (int i = 0; i < 1000; ++i) ASSERT_EQ(a(fmt::format("HM.SET m k{} {}", i, kilobyte)), "0");
  rig.advance(7 * kDay);
  a("MS.USERS all 10");
  EXPECT_EQ(a("HM.SET m day7 " + kilobyte), "0");
  rig.advance(2 * kDay);
  a("MS.USERS all 10");
  EXPECT_EQ(a("HM.SET m day9 1"), "-TotalMemoryOverLimit");
  EXPECT_EQ(a("HM.GET m k1"), kilobyte);
  EXPECT_EQ(a("HM.SET m k1 " + kilobyte), "1");
  EXPECT_EQ(a("HM.DEL m k2"), "1");
  EXPECT_EQ(a("HM.SIZE m"), "1000");
}

TEST_P(KnownFaults, AQuotaCanBeSeenComing) {
  for (int i = 0; i < 10; ++i) a(fmt::format("SM.SET m k{} 1", i));
  rig.advance(2 * kMinute);
  a("SM.RANGE m ASC 10");
  b("SM.RANGE none ASC 10");
  b("SM.GET m k1");
  EXPECT_EQ(a.budget("unitsUsed"), "12");
  EXPECT_EQ(b.budget("unitsUsed"), "12");
  EXPECT_EQ(a.budget("unitsUsed"), "12");
}

MAYFLY_THROUGH_BOTH_BACKENDS(KnownFaults);

}  // namespace
}  // namespace mayfly::testing
