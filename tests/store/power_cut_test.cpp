#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "store/support/running_store.h"

namespace mayfly::testing {
namespace {

using store::Fsync;

// Random commands and snapshots. Before each change to the disk it cuts the power to a copy, and
// checks that the copy recovers to the state after some command that is recent enough.
class Rehearsal {
 public:
  Rehearsal(Fsync fsync, std::uint64_t seed) : fsync_(fsync), random_(seed) {}

  void run(int snapshots) {
    disk_.before = [this](std::string_view action, const std::string& name) { at(action, name); };
    store::StoreOptions options = options_for(disk_, time_);
    options.fsync = fsync_;
    running_.emplace(options);
    send("MS.SHARD SM wide 3");
    while (published_ < snapshots && !::testing::Test::HasFailure()) {
      for (int i = 0; i < 12; ++i) send(random_command());
      const std::size_t before = states_.size() - 1;
      running_->store->tend();
      synced_ = std::max(synced_, before);
    }
    disk_.before = nullptr;
    for (const Cut& cut : std::exchange(cuts_, {})) check(cut);
  }

  int sent_during_snapshots = 0;
  int cuts_that_lost_writes = 0;

 private:
  struct Cut {
    std::unique_ptr<FakeDisk> disk;
    std::size_t oldest;  // allowed state
    std::string where;
  };

  void at(std::string_view action, const std::string& name) {
    const std::string where = fmt::format("before {} {}, command {}", action, name, states_.size());
    cuts_.push_back({disk_.after_power_cut(random_), synced_, "power cut " + where});
    if (!name.starts_with("log") || action == "truncate" || random_() % 8 == 0) {
      cuts_.push_back({disk_.after_kill(), states_.size() - 1, "kill " + where});
    }
    if (action == "rename" && name == "snapshot-next") ++published_;
    if (action == "write" && name == "snapshot-next") {
      // As an event loop would, between two slices.
      std::jthread([&] {
        for (int i = 0; i < 3; ++i, ++sent_during_snapshots) send(random_command());
      });
    }
  }

  void send(const std::string& command) {
    const engine::OwnedResult result = running_->call(command);
    if (result.receipt) receipt_ = receipt_of(result);
    states_.push_back(running_->call.dump());
    if (fsync_ == Fsync::Always) synced_ = states_.size() - 1;
    for (const Cut& cut : std::exchange(cuts_, {})) check(cut);
  }

  std::string random_command() {
    const std::uint64_t key = random_() % 5;
    const std::string value = value_of(random_() % 2 == 0 ? 20 : 30'000, random_());
    switch (random_() % 16) {
      case 0:
        return fmt::format("HM.DEL h k{}", key);
      case 1:
        return fmt::format("HM.TOUCH h k{} {}", key, 1 + random_() % 100);
      case 2:
        return fmt::format("SM.SET wide k{} 1 SORTKEY {}", key, random_() % 100);
      case 3:
        return fmt::format("SM.MCAS pair SET a{0} 0 1 1 SET b{0} 0 1 2", key);
      case 4:
        return random_() % 2 == 0 ? "SM.CLEAR pair" : "SM.CLEAR wide";
      case 5:
      case 6:
        return fmt::format("Q.ADD q {} PRIORITY {}", key, key % 2);
      case 7:
        return fmt::format("ONCE t{} Q.READ q 2", random_());
      case 8:
        return fmt::format("Q.{} q {}", key % 2 == 0 ? "REMOVE" : "RELEASE", receipt_);
      case 9:
        return fmt::format("ONCE t{} HM.INCR counts k 1", key);
      default:
        return fmt::format("HM.SET h k{} {}", key, value);
    }
  }

  void check(const Cut& cut) {
    SCOPED_TRACE(cut.where);
    RunningStore recovered(*cut.disk, time_);
    const std::string state = recovered.call.dump();
    const auto allowed = states_.begin() + static_cast<std::ptrdiff_t>(cut.oldest);
    const auto found = std::find(allowed, states_.end(), state);
    ASSERT_NE(found, states_.end()) << state << "is none of the states since\n" << *allowed;
    cuts_that_lost_writes += states_.end() - found > 2 ? 1 : 0;
    const bool killed = cut.where.starts_with("kill");
    if (!killed && random_() % 4 != 0) return;

    // What was recovered must now be safe, and what was lost must stay lost.
    recovered.call("HM.SET after k 1");
    const std::string later = recovered.call.dump();
    for (int cuts = killed ? 3 : 1; cuts > 0; --cuts) {
      const std::unique_ptr<FakeDisk> again = cut.disk->after_power_cut(random_);
      const std::string finally = RunningStore(*again, time_).call.dump();
      EXPECT_TRUE(finally == state || finally == later) << finally;
    }
  }

  Fsync fsync_;
  std::mt19937_64 random_;
  FakeTime time_;
  FakeDisk disk_;
  std::vector<std::string> states_{""};
  std::size_t synced_ = 0;
  std::vector<Cut> cuts_;
  std::string receipt_ = "0";
  int published_ = 0;
  std::optional<RunningStore> running_;
};

// `--gtest_repeat=N --gtest_shuffle` tries other seeds.
std::uint64_t seed() {
  return static_cast<std::uint64_t>(
      GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1);
}

TEST(PowerCut, LosesOnlyWritesSinceTheLastSyncAndKeepsTheRestInOrder) {
  Rehearsal rehearsal(Fsync::Second, seed());
  rehearsal.run(2);
  EXPECT_GT(rehearsal.sent_during_snapshots, 0);
  EXPECT_GT(rehearsal.cuts_that_lost_writes, 0);
}

TEST(PowerCut, LosesNothingAcknowledgedWithFsyncAlways) {
  Rehearsal rehearsal(Fsync::Always, seed());
  rehearsal.run(2);
  EXPECT_GT(rehearsal.sent_during_snapshots, 0);
}

TEST(PowerCut, ARecordBehindALostOneNeverComesBack) {
  FakeDisk disk;
  FakeTime time;
  RunningStore first(disk, time);
  first.call("HM.SET m k \"lost\"");
  first.call("HM.SET m behind 1");
  const auto cut = disk.after_kill();
  const std::string log = "log-0000000001";
  const std::string torn = cut->contents(log);
  cut->flip_bit(log, torn.find("lost"));

  // Wherever the new records end, the old one after them must not pass for the next.
  for (std::size_t size = 1; size < 120; ++size) {
    const auto copy = cut->after_kill();
    RunningStore(*copy, time).call("HM.SET m k " + std::string(size, '1'));
    EXPECT_EQ(RunningStore(*copy, time).call.get("m behind"), "nil") << size;
  }
}

}  // namespace
}  // namespace mayfly::testing
