#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>

#include "api/replies.h"
#include "support/test_server.h"

namespace mayfly::testing {
namespace {

using enum engine::Kind;
using enum Status;

enum class Interface { Resp, Batch, OpenCloud };

std::string value_of(std::size_t bytes) {
  return bytes == 1 ? "1" : fmt::format(R"("{}")", std::string(bytes - 2, 'x'));
}

// Makes the same calls in universe 1 through each interface, and gives their statuses.
class Limits : public ::testing::TestWithParam<Interface> {
 protected:
  void configure(std::string_view settings) {
    ASSERT_EQ(http_.request("PATCH", "/v1/admin/universes/1", settings).code, 200);
  }
  void override_figure(std::string_view name, int limit) {
    configure(fmt::format(R"({{"overrides":{{"{}":{}}}}})", name, limit));
  }

  // A new item. A queue ignores `key`.
  Status put(engine::Kind kind, std::string_view key, std::size_t bytes = 1,
             std::string_view ttl = "600", std::string_view name = "s") {
    const std::string value = value_of(bytes);
    const bool queue = kind == Queue;
    if (GetParam() == Interface::OpenCloud) {
      return rest("POST", fmt::format("{}?id={}", items_of(kind, name), key),
                  fmt::format(R"({{"{}":{},"ttl":"{}s"}})", queue ? "data" : "value", value, ttl));
    }
    if (queue) return call({"Q.ADD", name, value, "TTL", ttl});
    return call({kind == HashMap ? "HM.SET" : "SM.SET", name, key, value, "TTL", ttl});
  }
  Status get(std::string_view key) { return on_hash_item("GET", "HM.GET", key); }
  Status remove(std::string_view key) { return on_hash_item("DELETE", "HM.DEL", key); }

  // `limit` calls succeed and the next is throttled, until the time that it names has passed.
  void expect_throttled_after(int limit, Status status, const std::function<Status()>& use) {
    for (int unit = 0; unit < limit; ++unit) ASSERT_EQ(use(), Success) << "unit " << unit;
    ASSERT_EQ(use(), status);
    EXPECT_NE(message_.find(std::to_string(limit)), std::string::npos) << message_;
    server_.advance(58 * kSecond);
    ASSERT_EQ(use(), status);
    if (GetParam() == Interface::Resp) retry_after_ = 2 * kSecond;
    EXPECT_GT(retry_after_, 0);
    EXPECT_LE(retry_after_, 2 * kSecond);
    server_.advance(retry_after_);
    EXPECT_EQ(use(), Success);
  }

  std::string fresh_key() { return std::to_string(++keys_); }

  TestServer server_;
  HttpClient http_ = server_.http();

 private:
  static std::string items_of(engine::Kind kind, std::string_view name) {
    const char* collection = kind == Queue     ? "queues"
                             : kind == HashMap ? "hash-maps"
                                               : "sorted-maps";
    return fmt::format("/cloud/v2/universes/1/memory-store/{}/{}/items", collection, name);
  }

  Status on_hash_item(std::string_view method, std::string_view command, std::string_view key) {
    if (GetParam() != Interface::OpenCloud) return call({command, "s", key});
    const Status status = rest(method, fmt::format("{}/{}", items_of(HashMap, "s"), key), "");
    return status == NoItemFound ? Success : status;
  }

  Status call(const std::vector<std::string_view>& words) {
    if (GetParam() == Interface::Resp) {
      message_ = resp_.call(words);
      if (!message_.starts_with('-')) return Success;
      return status_named(message_.substr(1, message_.find(' ') - 1)).value();
    }
    const HttpResponse response = http_.request("POST", "/v1/universes/1/batch", batch_of(words));
    EXPECT_EQ(response.code, 200);
    if (response.body.starts_with(R"({"results":[{"ok":)")) return Success;
    message_ = member(response.body, "message");
    retry_after_ =
        std::llround(json::read_number(member(response.body, "retryAfter")).value_or(0) * kSecond);
    return status_named(member(response.body, "error")).value();
  }

  Status rest(std::string_view method, const std::string& target, std::string_view body) {
    HttpResponse response = http_.request(method, target, body);
    if (response.code == 200) return Success;
    message_ = member(response.body, "message");
    const Status status = status_named(message_.substr(0, message_.find(':'))).value();
    const bool over_limit = name_of(status).ends_with("OverLimit");
    EXPECT_EQ(response.code, over_limit ? 429 : status == NoItemFound ? 404 : 400);
    if (over_limit) {
      EXPECT_EQ(member(response.body, "code"), "RESOURCE_EXHAUSTED");
      retry_after_ = std::stoi(response.headers["retry-after"]) * kSecond;
    }
    return status;
  }

  RespClient resp_ = server_.resp(kAdminKey, "1");
  std::string message_;
  Millis retry_after_ = 0;
  int keys_ = 0;
};

TEST_P(Limits, ValueSize) {
  for (const auto kind : {HashMap, SortedMap, Queue}) {
    EXPECT_EQ(put(kind, "a", 32'768), Success);
    EXPECT_EQ(put(kind, "b", 32'769), ItemValueSizeTooLarge);
  }
  override_figure("value-size", 1 << 20);
  EXPECT_EQ(put(HashMap, "c", 1 << 20), Success);
  EXPECT_EQ(put(HashMap, "d", (1 << 20) + 1), ItemValueSizeTooLarge);
}

TEST_P(Limits, TimeToLive) {
  for (const auto kind : {HashMap, SortedMap, Queue}) {
    EXPECT_EQ(put(kind, "a", 1, "3888000"), Success);
    EXPECT_EQ(put(kind, "b", 1, "3888000.001"), InvalidExpirationTime);
  }
}

TEST_P(Limits, MemoryOfAScope) {
  configure(R"({"limits":"roblox"})");
  EXPECT_EQ(put(HashMap, "a", 32'768, "5"), Success);
  EXPECT_EQ(put(Queue, "", 32'767), Success);
  EXPECT_EQ(put(HashMap, "b", 2), TotalMemoryOverLimit);
  EXPECT_EQ(put(HashMap, "b", 1), Success);
  EXPECT_EQ(put(HashMap, "c", 1), TotalMemoryOverLimit);
  server_.advance(5 * kSecond - 1);
  EXPECT_EQ(put(HashMap, "c", 1), TotalMemoryOverLimit);
  server_.advance(1);
  EXPECT_EQ(put(HashMap, "c", 32'768), Success);
}

TEST_P(Limits, MemoryOfAStructure) {
  override_figure("structure-memory", 100);
  EXPECT_EQ(put(SortedMap, "key", 98), DataStructureMemoryOverLimit);
  EXPECT_EQ(put(SortedMap, "key", 97), Success);
  EXPECT_EQ(put(Queue, "", 100), Success);
  EXPECT_EQ(put(Queue, "", 1), DataStructureMemoryOverLimit);
  EXPECT_EQ(put(HashMap, "key", 101), Success);
}

TEST_P(Limits, ItemsOfAStructure) {
  override_figure("structure-items", 3);
  for (const auto kind : {HashMap, SortedMap, Queue}) {
    for (int item = 0; item < 3; ++item) EXPECT_EQ(put(kind, fresh_key()), Success);
    EXPECT_EQ(put(kind, fresh_key()), kind == HashMap ? Success : DataStructureItemsOverLimit);
  }
}

TEST_P(Limits, UnitsOfAScope) {
  override_figure("units", 37);
  expect_throttled_after(37, TotalRequestsOverLimit, [&] { return get(fresh_key()); });
}

TEST_P(Limits, UnitsOfAStructure) {
  override_figure("structure-units", 37);
  override_figure("piece-units", 37);
  for (const auto kind : {SortedMap, Queue}) {
    expect_throttled_after(37, DataStructureRequestsOverLimit, [&] {
      EXPECT_EQ(put(kind, "k", 1, "600", fresh_key()), Success);
      return put(kind, fresh_key());
    });
  }
}

TEST_P(Limits, UnitsOfAPiece) {
  override_figure("piece-units", 37);
  expect_throttled_after(37, PartitionRequestsOverLimit,
                         [&] { return put(SortedMap, fresh_key()); });
  expect_throttled_after(37, PartitionRequestsOverLimit, [&] { return get("k"); });
}

TEST_P(Limits, UnitsOfAHashMapKey) {
  override_figure("key-write-units", 17);
  override_figure("key-read-units", 37);
  expect_throttled_after(17, PartitionRequestsOverLimit, [&] {
    EXPECT_EQ(put(HashMap, fresh_key()), Success);
    return remove("hot");
  });
  expect_throttled_after(37, PartitionRequestsOverLimit, [&] { return get("hot"); });
}

constexpr const char* kInterfaceNames[] = {"Resp", "Batch", "OpenCloud"};
INSTANTIATE_TEST_SUITE_P(Each, Limits,
                         ::testing::Values(Interface::Resp, Interface::Batch, Interface::OpenCloud),
                         [](const auto& each) { return kInterfaceNames[each.index]; });

TEST(BatchGet, IsAdmittedUnderTheQuotaAndThenChargedInFull) {
  TestServer server;
  HttpClient http = server.http();
  http.request("PATCH", "/v1/admin/universes/1", R"({"overrides":{"units":2}})");
  const auto get_three = [&] {
    return http.request("POST", "/cloud/v2/universes/1/memory-store/hash-maps/m/items:batchGet",
                        R"({"keys":["a","b","c"]})");
  };
  EXPECT_EQ(get_three().code, 200);
  EXPECT_EQ(get_three().code, 429);
  EXPECT_EQ(member(server.resp(kAdminKey, "1").call({"MS.BUDGET"}), "unitsUsed"), "3");
}

TEST(Batch, WaitsFor25SecondsAtMost) {
  for (const Millis waited : {25 * kSecond - 1, 25 * kSecond}) {
    TestServer server;
    HttpClient http = server.http();
    RespClient resp = server.resp();
    http.send("POST", "/v1/batch",
              R"({"commands":[["Q.READ","q",1,"WAIT",-1],["HM.SET","m","waiting",1]]})");
    while (resp.call({"HM.GET", "m", "waiting"}) == "nil") continue;
    server.advance(waited);
    const bool still_waits = waited < 25 * kSecond;
    if (still_waits) resp.call({"Q.ADD", "q", "1"});
    EXPECT_EQ(member(http.response().body, "ok") != "null", still_waits);
  }
}

TEST(Readiness, FailsOnceTheServerWithdraws) {
  TestServer server;
  HttpClient anonymous = server.http("");
  EXPECT_EQ(anonymous.request("GET", "/readyz").code, 200);
  server.server().withdraw();
  EXPECT_EQ(anonymous.request("GET", "/readyz").code, 503);
  EXPECT_EQ(anonymous.request("GET", "/healthz").code, 200);
}

}  // namespace
}  // namespace mayfly::testing
