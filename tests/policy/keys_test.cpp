#include "support/rig.h"

namespace mayfly::testing {
namespace {

using namespace command::right;
using policy::Denial;
using policy::Key;

class Keys : public RigTest {
 protected:
  std::string create(Key key) {
    key.universe = Rig::kUniverse;
    return rig.finish(rig.registry->create_key(rig.router, key)).value();
  }
};

TEST_P(Keys, BelongToOneUniverseAndTheirScopes) {
  const std::string secret = create({.name = "studio", .live = false});
  policy::Session session({*rig.registry, rig.router});
  EXPECT_EQ(session.authenticate("wrong", {}, {}), Denial::UnknownKey);
  EXPECT_EQ(session.authenticate("", {}, {}), Denial::UnknownKey);
  EXPECT_EQ(session.authenticate(secret, Rig::kUniverse + 1, {}), Denial::Forbidden);
  EXPECT_EQ(session.authenticate(secret, {}, engine::Scope::Live), Denial::Forbidden);
  EXPECT_EQ(session.authenticate(Rig::kAdminSecret, 0, engine::Scope::System), Denial::Forbidden);
  EXPECT_FALSE(session.valid());
  EXPECT_EQ(session.authenticate(secret, {}, {}), std::nullopt);
  EXPECT_EQ(session.scope(), (engine::ScopeId{Rig::kUniverse, engine::Scope::Test}));
}

TEST_P(Keys, AWriteThatReturnsDataNeedsBothRights) {
  Client writer(rig, create({.name = "writer", .rights = kWrite}));
  EXPECT_EQ(writer("HM.SET m k 1"), "0");
  EXPECT_EQ(writer("HM.INCR m k 1"), "-AccessDenied");
  EXPECT_EQ(writer.last().message,
            "the key needs the right memory-store.hash-map:read and memory-store.hash-map:write");
  EXPECT_EQ(writer("MS.FLUSH"), "-AccessDenied");
  EXPECT_EQ(a.budget("unitsUsed"), "1");
}

TEST_P(Keys, RevocationAndExpiryReachOpenSessions) {
  int changes = 0;
  Client revoked(rig, create({.name = "revoked"}));
  Client expiring(rig, create({.name = "expiring", .expires = rig.clock.now() + kSecond}));
  rig.registry->on_keys_changed([&] { ++changes; });
  EXPECT_EQ(revoked("ONCE t HM.SET m k 1"), "0");
  EXPECT_TRUE(rig.finish(rig.registry->revoke_key(rig.router, "revoked")));
  EXPECT_EQ(revoked("ONCE t HM.SET m k 1"), "-AccessDenied");

  EXPECT_EQ(rig.registry->tick(rig.router), rig.clock.now() + kSecond);
  rig.advance(kSecond - 1);
  EXPECT_EQ(expiring("HM.GET m k"), "1");
  rig.advance(1);
  EXPECT_EQ(expiring("HM.GET m k"), "-AccessDenied");
  rig.registry->tick(rig.router);
  EXPECT_EQ(changes, 2);
}

TEST_P(Keys, TokensAreRememberedByKeyAndWordsForAMinute) {
  Client other(rig, create({.name = "other"}));
  EXPECT_EQ(a("ONCE t HM.INCR m n 1"), "1");
  EXPECT_EQ(other("ONCE t HM.INCR m n 1"), "2");
  EXPECT_EQ(a("ONCE t HM.INCR m n 10"), "12");
  rig.advance(kMinute - 1);
  EXPECT_EQ(b("ONCE t HM.INCR m n 1"), "1");
  rig.advance(1);
  EXPECT_EQ(b("ONCE t HM.INCR m n 1"), "13");
}

TEST_P(Keys, OutliveAFlushAndAYearOfDowntime) {
  const std::string secret = create({.name = "game", .rights = kAll});
  const Millis used = rig.clock.now();
  Client(rig, secret)("MS.FLUSH");
  rig.advance(365 * kDay);
  const auto restarted = rig.start_registry({});
  EXPECT_NE(restarted->find_key(secret), nullptr);
  EXPECT_EQ(restarted->keys().at(0).last_used, used);
  EXPECT_FALSE(rig.finish(restarted->create_key(rig.router, {.name = "game"})));
}

TEST_P(Keys, AReplacedAdminKeyStaysDeadUntilAnotherIsConfigured) {
  const std::string second = policy::make_secret();
  for (const std::string& unusable : {std::string("short"), second + ' ', '\t' + second}) {
    EXPECT_FALSE(rig.finish(rig.registry->replace_admin_key(rig.router, unusable)));
  }
  EXPECT_TRUE(rig.finish(rig.registry->replace_admin_key(rig.router, second)));
  EXPECT_EQ(a("HM.GET m k"), "-AccessDenied");

  const auto restarted = rig.start_registry({.admin_secret = Rig::kAdminSecret});
  EXPECT_EQ(restarted->find_key(Rig::kAdminSecret), nullptr);
  EXPECT_NE(restarted->find_key(second), nullptr);
  const auto rescued = rig.start_registry({.admin_secret = "configured-after-a-loss"});
  EXPECT_EQ(rescued->find_key(second), nullptr);
  EXPECT_NE(rescued->find_key("configured-after-a-loss"), nullptr);
}

TEST_P(Keys, AnotherProcessFollowsWithinASecond) {
  const auto other = rig.start_registry({.admin_secret = Rig::kAdminSecret, .shared = true});
  const auto a_second_passes = [&] {
    rig.advance(kSecond);
    other->tick(rig.router);
    rig.settle();
  };
  const std::string secret = create({.name = "game"});
  rig.set_universe(policy::Preset::Roblox);
  a("MS.USERS one 10");
  a_second_passes();
  EXPECT_NE(other->find_key(secret), nullptr);
  EXPECT_EQ(other->limits({Rig::kUniverse, engine::Scope::Live}).scope_units, 2200);
  EXPECT_TRUE(rig.finish(rig.registry->revoke_key(rig.router, "game")));
  a_second_passes();
  EXPECT_EQ(other->find_key(secret), nullptr);
}

TEST_P(Keys, AReloadThatARevocationOvertakesDoesNotBringTheKeyBack) {
  for (int round = 0; round < 200; ++round) {
    const std::string secret = create({.name = "game"});
    auto loading = rig.registry->load(rig.router);
    for (int turn = 0; turn < round % 4; ++turn) rig.router.tick();
    ASSERT_TRUE(rig.finish(rig.registry->revoke_key(rig.router, "game")));
    ASSERT_TRUE(rig.finish(std::move(loading)));
    ASSERT_EQ(rig.registry->find_key(secret), nullptr) << round;
  }
}

TEST_P(Keys, AChangeWaitsForAProcessThatHasOnlyJustStarted) {
  const auto first = rig.start_registry({.admin_secret = Rig::kAdminSecret, .shared = true});
  const auto second = rig.start_registry({.admin_secret = Rig::kAdminSecret, .shared = true});
  auto creating = first->create_key(rig.router, {.name = "game"});
  const auto time_passes = [&](auto... ticking) {
    for (int step = 0; step < 5; ++step) {
      (ticking->tick(rig.router), ...);
      rig.advance(100);
    }
  };
  time_passes(first.get());
  EXPECT_FALSE(creating.done());
  time_passes(first.get(), second.get());
  ASSERT_TRUE(creating.done());
  EXPECT_NE(second->find_key(*creating.take()), nullptr);
}

TEST(FullStore, RefusesGrowthEvictsNothingAndStillRevokes) {
  Rig rig(Answering::Inline, 1 << 20);
  Client client(rig);
  const std::string value = '"' + std::string(1000, 'v') + '"';
  int stored = 0;
  while (client("HM.SET m k" + std::to_string(stored) + " " + value + " TTL 9") == "0") ++stored;
  EXPECT_EQ(client.last().text, "-TotalMemoryOverLimit");
  EXPECT_GT(stored, 500);
  EXPECT_EQ(client("HM.SIZE m"), std::to_string(stored));
  EXPECT_EQ(client("HM.SET m k0 " + value + " TTL 9"), "1");
  EXPECT_TRUE(rig.finish(rig.registry->create_key(rig.router, {.name = "game"})));
  EXPECT_TRUE(rig.finish(rig.registry->revoke_key(rig.router, "game")));
  rig.clock.advance(9 * kSecond);
  EXPECT_EQ(client("SM.SET other k " + value), "0");
}

MAYFLY_THROUGH_BOTH_BACKENDS(Keys);

}  // namespace
}  // namespace mayfly::testing
