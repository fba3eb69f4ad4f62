#include <thread>

#include "harness.h"

namespace mayfly::client {
namespace {

using Calls = SdkTest;
using Value = std::optional<std::string>;

Value plus_one(const Value& number) { return std::to_string(std::stoi(number.value_or("0")) + 1); }

TEST_F(Calls, CallbacksRunOnlyInPollAndInOrder) {
  const HashMap map = client.hash_map("m");
  std::vector<double> seen;
  for (int call = 0; call < 3; ++call) {
    map.increment("n", 1).then([&](const auto& sum) { seen.push_back(*sum.value()); });
  }
  EXPECT_EQ(got(map.get("n")), "3");
  EXPECT_TRUE(seen.empty());
  EXPECT_FALSE(client.idle());
  EXPECT_EQ(client.poll(), 3);
  EXPECT_EQ(seen, (std::vector<double>{1, 2, 3}));
  EXPECT_TRUE(client.idle());
}

TEST_F(Calls, ACallbackMayCallWaitThrowOrDestroyTheClient) {
  auto own = std::make_unique<Client>(options());
  const HashMap map = own->hash_map("m");
  map.set("k", "1").then([&](const auto&) { EXPECT_EQ(got(map.get("k")), "1"); });
  map.get("k").then([](const auto&) { throw std::logic_error("the game's own"); });
  map.get("k").then([&](const auto&) { own.reset(); });
  map.get("k").then([](const auto&) { ADD_FAILURE(); });
  EXPECT_THROW(own->run(), std::logic_error);
  own->run();
  EXPECT_EQ(own, nullptr);
  EXPECT_TRUE(is(error_of(map.get("k")), Status::InternalError, "destroyed"));
  EXPECT_TRUE(is(error_of(map.update("k", plus_one)), Status::InternalError, "destroyed"));
}

TEST_F(Calls, PipelinesLargerThanAnySocketBufferKeepTheirOrder) {
  const HashMap map = client.hash_map("m");
  int checked = 0;
  for (int call = 0; call < 600; ++call) {
    const std::string value = quote(std::string(30'000, 'x') + std::to_string(call));
    (void)map.set("k", value);
    map.get("k").then([&, value](const auto& found) { checked += found.value() == value; });
  }
  client.run();
  EXPECT_EQ(checked, 600);
}

TEST_F(Calls, DestroyingAClientSendsItsCommandsAndEndsItsWaits) {
  {
    Client brief(options());
    brief.queue("q").read(1, {.wait = kForever}).then([](const auto&) { ADD_FAILURE(); });
    got(brief.ping());
    (void)brief.hash_map("m").set("k", "1");
  }
  EXPECT_EQ(got(client.hash_map("m").get("k")), "1");
}

TEST_F(Calls, ConcurrentUpdatesLoseNone) {
  const Options shared = options();
  {
    std::vector<std::jthread> servers(4);
    for (std::jthread& server : servers) {
      server = std::jthread([&] {
        Client own(shared);
        for (int call = 0; call < 50; ++call) {
          own.hash_map("m").update("n", plus_one).then([](const auto& sum) {
            EXPECT_TRUE(sum.ok());
          });
        }
        own.run();
      });
    }
  }
  EXPECT_EQ(got(client.hash_map("m").get("n")), "200");
}

TEST_F(Calls, OneClientsUpdatesOfAKeyTakeTurns) {
  int transforms = 0;
  const auto counted = [&](const Value& number) { return ++transforms, plus_one(number); };
  for (int call = 0; call < 19; ++call) (void)client.hash_map("m").update("n", counted);
  EXPECT_EQ(got(client.hash_map("m").update("n", counted)), "20");
  EXPECT_EQ(transforms, 20);
}

TEST_F(Calls, AnUpdateRetriesWithTheNewerItem) {
  const SortedMap map = client.sorted_map("m");
  got(map.set("k", "1", 10, 1h));
  std::vector<Entry> seen;
  const auto doubled = [&](const std::optional<Entry>& entry) {
    seen.push_back(*entry);
    if (seen.size() < 5) got(map.increment("k", 1, "2"));
    return Entry{"3", *entry->sort_key.number() * 2};
  };
  const auto deadline = got(map.item("k"))->deadline;
  EXPECT_EQ(got(map.update("k", doubled, kKeepDeadline)), (Entry{"3", 28}));
  EXPECT_EQ(seen.at(1), (Entry{"2", 11}));
  EXPECT_EQ(got(map.get("k")), (Entry{"3", 28}));
  EXPECT_EQ(got(map.item("k"))->deadline, deadline);
}

TEST_F(Calls, AnUpdateThatCancelsOrFailsChangesNothing) {
  const HashMap map = client.hash_map("m");
  got(map.set("k", "1"));
  EXPECT_EQ(got(map.update("k", [](const Value&) { return Value(); }, 0s)), std::nullopt);
  const auto throws = [](const Value&) -> Value { throw std::logic_error("no luck"); };
  EXPECT_TRUE(is(error_of(map.update("k", throws)), Status::TransformCallbackFailed, "no luck"));
  EXPECT_TRUE(is(error_of(map.update("k", [](const Value&) { return Value("{"); })),
                 Status::InvalidRequest));
  const auto nests = [&](const Value&) { return got(map.update("k", plus_one)); };
  EXPECT_TRUE(is(error_of(map.update("k", nests)), Status::TransformCallbackFailed, "own key"));
  EXPECT_EQ(got(map.update("k", plus_one)), "2");
}

TEST_F(Calls, AnUpdateThatAlwaysLosesGivesUp) {
  Options hurried = options();
  hurried.timeout = 2s;
  Client own(hurried);
  const auto loses = [&](const Value&) {
    got(client.hash_map("m").set("k", "1"));
    return Value("2");
  };
  EXPECT_TRUE(is(error_of(own.hash_map("m").update("k", loses)), Status::UpdateConflict));
}

TEST_F(Calls, WaitingReadsHoldUpNothing) {
  auto first = client.queue("a").read(1, {.wait = kForever});
  auto second = client.queue("b").read(2, {.all_or_nothing = true, .wait = 1h});
  EXPECT_FALSE(got(client.queue("c").read(1, {.wait = 50ms})));
  EXPECT_FALSE(got(client.queue("c").read(1, {.wait = -1s})));
  got(client.queue("b").add("1"));
  got(client.queue("b").add("2"));
  EXPECT_EQ(got(std::move(second))->items.size(), 2);
  EXPECT_FALSE(first.ready());
  got(client.queue("a").add("3"));
  EXPECT_EQ(got(std::move(first))->items.at(0).value, "3");
}

TEST_F(Calls, AWaitingReadComesAfterEarlierCalls) {
  const Queue queue = client.queue("q");
  got(queue.read(1, {.wait = 1ms}));
  got(queue.add("1"));
  const std::string large = quote(std::string(30'000, 'x'));
  for (int call = 0; call < 200; ++call) (void)client.hash_map("m").set("k", large);
  (void)queue.clear();
  (void)queue.add("2");
  EXPECT_EQ(got(queue.read(1, {.wait = kForever}))->items.at(0).value, "2");
}

TEST_F(Calls, TheClientsOwnLimitsRefuseAtOnce) {
  Options limited = options();
  limited.max_backlog_bytes = 1000;
  limited.max_waiting_reads = 1;
  Client own(limited);
  auto waiting = own.queue("q").read(1, {.wait = kForever});
  EXPECT_TRUE(is(error_of(own.queue("q").read(1, {.wait = kForever})), Status::RequestThrottled,
                 "max_waiting_reads"));

  auto accepted = own.hash_map("m").set("k", quote(std::string(1000, 'x')));
  EXPECT_TRUE(is(error_of(own.ping()), Status::RequestThrottled, "max_backlog_bytes"));
  got(std::move(accepted));
  got(own.ping());
}

TEST_F(Calls, BadOptionsAreErrorsOfEachCall) {
  const auto error_with = [&](const std::function<void(Options&)>& change) {
    Options changed = options();
    change(changed);
    return error_of(Client(changed).hash_map("m").set("k", "1"));
  };
  EXPECT_TRUE(is(error_with([](Options& bad) { bad.key = ""; }), Status::AccessDenied, "key"));
  EXPECT_TRUE(is(error_with([](Options& bad) { bad.key += "x"; }), Status::AccessDenied,
                 "the write was not sent"));
  EXPECT_TRUE(
      is(error_with([](Options& bad) { bad.timeout = 1min; }), Status::InvalidRequest, "timeout"));
  EXPECT_TRUE(is(error_with([](Options& bad) { bad.ca_file = "/no/such.pem"; }),
                 Status::InvalidRequest, "/no/such.pem"));
  EXPECT_TRUE(is(error_with([](Options& bad) { bad.universe = {}, bad.scope = Scope::Test; }),
                 Status::InvalidRequest, "universe"));
  EXPECT_TRUE(is(error_with([](Options& good) { good.host = "localhost"; }), Status::Success));
}

}  // namespace
}  // namespace mayfly::client
