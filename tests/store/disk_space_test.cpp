#include <fmt/core.h>
#include <gtest/gtest.h>

#include "store/support/running_store.h"

namespace mayfly::testing {
namespace {

constexpr std::uint64_t kMegabyte = 1 << 20;
constexpr std::size_t kValueBytes = 30'000;

class DiskSpace : public ::testing::Test {
 protected:
  DiskSpace() { running.emplace(disk, time); }

  engine::OwnedResult set(int key, std::uint64_t label = 0) {
    return running->call(fmt::format("HM.SET m k{} {}", key, value_of(kValueBytes, label)));
  }

  // Gives how many items fitted.
  int fill() {
    disk.capacity = 7 * kMegabyte;
    int items = 0;
    while (set(items).status == Status::Success) ++items;
    return items;
  }

  // Writes that do not grow the store, with no snapshot to win their space back.
  void use_up_the_log() {
    disk.capacity = 0;
    while (set(0).status == Status::Success) {
    }
  }

  void reclaim() {
    for (int slice = 0; slice < 1000; ++slice, time.pass(10)) running->store->maintain();
  }

  FakeDisk disk;
  FakeTime time;
  std::optional<RunningStore> running;
};

TEST_F(DiskSpace, AFullDiskRefusesGrowthAndServesTheRest) {
  running->call("Q.ADD q 1");
  const int items = fill();
  EXPECT_GT(items, 20);
  const engine::OwnedResult refused = set(items);
  EXPECT_EQ(refused.status, Status::TotalMemoryOverLimit);
  EXPECT_NE(refused.text.find("disk is full"), std::string::npos) << refused.text;
  EXPECT_EQ(running->call.get(fmt::format("m k{}", items)), "nil");

  EXPECT_EQ(running->call.get("m k1"), value_of(kValueBytes));
  EXPECT_EQ(set(1, 5).status, Status::Success);
  EXPECT_EQ(running->call("HM.DEL m k2").count, 1);
  EXPECT_EQ(running->call("Q.REMOVE q " + receipt_of(running->call("ONCE t Q.READ q 200"))).count,
            1);

  const auto killed = disk.after_kill();
  EXPECT_EQ(RunningStore(*killed, time).call.dump(), running->call.dump());
}

TEST_F(DiskSpace, SnapshotsKeepAFullDiskServingWritesThatDoNotGrow) {
  fill();
  // Twice the size of the disk.
  for (std::uint64_t round = 0; round < 14 * kMegabyte / kValueBytes; ++round) {
    ASSERT_EQ(set(3, round).status, Status::Success) << round;
    if (round % 8 == 0) running->store->tend();
  }
}

TEST_F(DiskSpace, GrowthResumesOnceThereIsRoom) {
  const int items = fill();
  disk.capacity += 3 * kMegabyte;
  running->store->tend();
  EXPECT_EQ(set(items).status, Status::Success);
}

TEST_F(DiskSpace, ClearingWinsTheDiskBack) {
  const int items = fill();
  EXPECT_EQ(running->call("HM.CLEAR m").count, items);
  reclaim();
  running->store->tend();
  EXPECT_GE(fill(), items / 2);
}

TEST_F(DiskSpace, TheLastOfTheLogIsKeptForRemovalsReadsAndRetries) {
  EXPECT_EQ(running->call("ONCE token HM.INCR m n 1").number, 1);
  set(0);
  set(1);
  use_up_the_log();
  while (running->call("HM.TOUCH m n 100").status == Status::Success) {
  }

  EXPECT_EQ(running->call("ONCE other HM.INCR m n 1").status, Status::TotalMemoryOverLimit);
  EXPECT_TRUE(running->call("ONCE token HM.INCR m n 1").replayed);
  EXPECT_EQ(running->call.get("m n"), "1");
  EXPECT_EQ(running->call("HM.DEL m k1").count, 1);
}

TEST_F(DiskSpace, AStoreStartsOnAFullDisk) {
  fill();
  const std::string before = running->call.dump();
  disk.capacity = 0;
  running.emplace(disk, time);
  EXPECT_EQ(running->call.dump(), before);
  EXPECT_EQ(set(-1).status, Status::TotalMemoryOverLimit);
  EXPECT_EQ(running->call("HM.DEL m k1").count, 1);
}

TEST_F(DiskSpace, UseFollowsLiveDataAndNotHistory) {
  std::uint64_t most = 0;
  for (int round = 0; round < 600; ++round) {
    set(round % 10);
    if (round % 10 == 0) running->store->tend();
    most = std::max(most, disk.used());
  }
  // 18 MB were written. The rest is reserved ahead.
  EXPECT_LT(most, 3 * 10 * kValueBytes + 6 * kMegabyte);
  EXPECT_EQ(disk.sizes().size(), 5U);
}

TEST_F(DiskSpace, ExpiryAloneShrinksTheFiles) {
  for (int key = 0; key < 150; ++key) set(key);
  running->store->tend();
  EXPECT_GT(disk.used(), 9 * kMegabyte);
  time.pass(engine::kMaxTtl);
  reclaim();
  running->store->tend();
  EXPECT_LT(disk.used(), 6 * kMegabyte);
}

}  // namespace
}  // namespace mayfly::testing
