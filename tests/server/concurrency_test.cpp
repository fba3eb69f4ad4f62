#include <gtest/gtest.h>

#include <mutex>
#include <set>
#include <thread>

#include "support/test_server.h"

namespace mayfly::testing {
namespace {

constexpr int kClients = 8;

class Concurrency : public ::testing::Test {
 protected:
  static server::Settings four_threads() {
    server::Settings settings = test_settings();
    settings.threads = 4;
    return settings;
  }

  void on_each_client(const std::function<void(RespClient&, int)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(kClients);
    for (int number = 0; number < kClients; ++number) {
      threads.emplace_back([&, number, client = server.resp()]() mutable { work(client, number); });
    }
  }

  TestServer server{four_threads()};
};

TEST_F(Concurrency, UpdatesLoseNone) {
  constexpr int kRounds = 100;
  server.resp().call({"SM.SET", "s", "k", "0"});
  on_each_client([](RespClient& client, int /*number*/) {
    for (int done = 0; done < kRounds;) {
      client.send({"SM.ITEM", "s", "k"});
      const std::string item = client.raw_reply();
      resp::ReplyReader reader(item);
      ASSERT_EQ(reader.next().count, 4U);
      const std::string next = std::to_string(std::stoi(show(reader)) + 1);
      reader.skip();
      if (!client.call({"SM.CAS", "s", "k", show(reader), next}).starts_with("[1, ")) continue;
      client.call({"HM.INCR", "h", "k", "1"});
      ++done;
    }
  });
  const std::string total = std::to_string(kClients * kRounds);
  EXPECT_EQ(server.resp().call({"SM.GET", "s", "k"}), "[" + total + ", nil]");
  EXPECT_EQ(server.resp().call({"HM.GET", "h", "k"}), total);
}

class ConcurrentReaders : public Concurrency, public ::testing::WithParamInterface<bool> {};

// Half the clients add and half wait. Draining ends the waits.
TEST_P(ConcurrentReaders, NeverShareAnItem) {
  constexpr int kItemsEach = 250;
  constexpr std::size_t kItems = kItemsEach * kClients / 2;
  if (GetParam()) server.resp().call({"MS.SHARD", "Q", "q", "4"});
  std::mutex mutex;
  std::multiset<std::string> taken;
  std::jthread ender([&] {
    EXPECT_TRUE(eventually([&] {
      const std::lock_guard lock(mutex);
      return taken.size() >= kItems;
    }));
    server.server().drain();
  });

  on_each_client([&](RespClient& client, int number) {
    for (int item = 0; number % 2 == 0 && item < kItemsEach; ++item) {
      client.call({"Q.ADD", "q", std::to_string(number * kItemsEach + item)});
    }
    while (number % 2 == 1) {
      client.send({"Q.READ", "q", "3", "WAIT", "-1"});
      const std::string read = client.raw_reply();
      resp::ReplyReader reader(read);
      if (reader.next().count == 0) break;
      const std::string receipt = show(reader);
      const std::size_t count = reader.next().count;
      EXPECT_EQ(client.call({"Q.REMOVE", "q", receipt}), std::to_string(count));
      const std::lock_guard lock(mutex);
      for (std::size_t item = 0; item < count; ++item) {
        reader.next();
        reader.skip();
        taken.insert(show(reader));
        reader.skip(2);
      }
    }
  });
  ender.join();
  EXPECT_EQ(taken.size(), kItems);
  EXPECT_EQ(std::set(taken.begin(), taken.end()).size(), kItems);
}

INSTANTIATE_TEST_SUITE_P(Sharded, ConcurrentReaders, ::testing::Bool());

}  // namespace
}  // namespace mayfly::testing
