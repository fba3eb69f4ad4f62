#include <fmt/core.h>
#include <gtest/gtest.h>
#include <xxhash.h>

#include "store/fields.h"
#include "store/record_file.h"
#include "store/support/running_store.h"

namespace mayfly::testing {
namespace {

const std::string kLog = "log-0000000002";
const std::string kSnapshot = "snapshot-0000000002";

// A cleanly stopped store with a snapshot and a log.
class Damage : public ::testing::Test {
 protected:
  Damage() {
    RunningStore running(disk, time);
    running.call("HM.SET m old \"in-the-snapshot\"");
    while (!disk.sizes().contains(kSnapshot)) {
      running.call("HM.SET m filler " + value_of(30'000));
      running.call("HM.DEL m filler");
      running.store->tend();
    }
    running.call("HM.SET m first \"early\"");
    running.call("HM.SET m second \"late\"");
    whole = running.call.dump();
  }

  // The message of a start that fails, after checking that it changed nothing.
  std::string refusal_of(FakeDisk& damaged) {
    damaged.before = [](std::string_view action, const std::string& name) {
      EXPECT_EQ(action, "sync") << name;
    };
    const auto opened = store::Store::open(options_for(damaged, time));
    damaged.before = nullptr;
    return opened ? "it started" : opened.error().message;
  }

  std::uint64_t used_length(const std::string& name) {
    return disk.contents(name).find_last_not_of('\0') + 1;
  }

  FakeDisk disk;
  FakeTime time;
  std::string whole;
};

TEST_F(Damage, AFlippedBitAnywhereInALogOrSnapshotStopsTheStart) {
  for (const std::string& name : {kLog, kSnapshot}) {
    for (std::uint64_t offset = 0, end = used_length(name); offset < end; ++offset) {
      const auto copy = disk.after_kill();
      copy->flip_bit(name, offset);
      const std::string message = refusal_of(*copy);
      ASSERT_TRUE(message.starts_with("data/" + name + " is damaged at byte")) << offset << message;
      ASSERT_NE(message.find("mayfly import"), std::string::npos) << message;
    }
  }
}

TEST_F(Damage, AFlippedBitInTheStateFileOrASpareLosesNothing) {
  for (const std::uint64_t offset : {4100U, 4130U, 8200U, 8230U}) {
    const auto copy = disk.after_kill();
    copy->flip_bit("state", offset);
    copy->flip_bit("log-0000000003", offset % 40);
    copy->flip_bit("snapshot-next", offset % 40);
    EXPECT_EQ(RunningStore(*copy, time).call.dump(), whole);
  }

  disk.flip_bit("state", 9);
  EXPECT_TRUE(refusal_of(disk).starts_with("data/state is damaged"));
  disk.directory()->remove("state");
  EXPECT_EQ(RunningStore(disk, time).call.dump(), whole);
}

TEST_F(Damage, TheWayOutKeepsWhatCameBeforeIt) {
  disk.flip_bit(kLog, disk.contents(kLog).find("late"));
  EXPECT_NE(refusal_of(disk).find("delete data/state and start again"), std::string::npos);
  disk.directory()->remove("state");
  RunningStore running(disk, time);
  EXPECT_EQ(running.call.get("m old"), "\"in-the-snapshot\"");
  EXPECT_EQ(running.call.get("m first"), "\"early\"");
  EXPECT_EQ(running.call.get("m second"), "nil");
}

TEST_F(Damage, AMissingOrShortenedFileStopsTheStart) {
  for (const std::string& name : {kLog, kSnapshot}) {
    const auto copy = disk.after_kill();
    copy->directory()->open(name)->truncate(used_length(name) - 20);
    EXPECT_TRUE(refusal_of(*copy).starts_with("data/" + name + " is damaged"));
    copy->directory()->remove(name);
    EXPECT_TRUE(refusal_of(*copy).starts_with("data/" + name + " is missing"));
  }
}

TEST_F(Damage, ANewerVersionStopsTheStart) {
  for (const std::string& name : {kLog, kSnapshot, std::string("state")}) {
    const auto copy = disk.after_kill();
    copy->overwrite(name, 8, store::bytes_of(store::kFormatVersion + 1));
    copy->overwrite(name, 32, store::bytes_of(XXH3_64bits(copy->contents(name).data(), 32)));
    const std::string message = refusal_of(*copy);
    EXPECT_TRUE(message.starts_with(
        fmt::format("data/{} has format version {}", name, store::kFormatVersion + 1)));
    EXPECT_NE(message.find("mayfly export"), std::string::npos) << message;
  }
}

class DiskFailure : public ::testing::TestWithParam<std::string> {};

TEST_P(DiskFailure, StopsTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  FakeDisk disk;
  FakeTime time;
  RunningStore running(disk, time);
  const auto fail = [&] {
    disk.before = [](std::string_view action, const std::string& name) {
      if (action == GetParam()) throw store::DiskError("cannot " + GetParam() + " " + name);
    };
    running.call("HM.SET m k 1");
    running.store->tend();
  };
  EXPECT_EXIT(fail(), ::testing::ExitedWithCode(1), "cannot " + GetParam() + " log-0000000001");
}

INSTANTIATE_TEST_SUITE_P(Of, DiskFailure, ::testing::Values("write", "sync"));

}  // namespace
}  // namespace mayfly::testing
