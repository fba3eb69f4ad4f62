#include <fmt/core.h>
#include <gtest/gtest.h>

#include "api/replies.h"
#include "support/late_backend.h"
#include "support/test_server.h"

// With a backend that answers late, requests interleave between a PATCH's read and its write.
namespace mayfly::testing {
namespace {

constexpr std::string_view kItem = "/cloud/v2/universes/1/memory-store/sorted-maps/m/items/k";

class Interleaved : public ::testing::Test {
 protected:
  Interleaved() {
    for (int index = 0; index < 8; ++index) clients_.push_back(server_.http());
    const std::string target = fmt::format("{}?allowMissing=true", kItem);
    etag_ = member(clients_[0].request("PATCH", target, R"({"value":0})").body, "etag");
  }

  TestServer server_{test_settings(), {.wrap_backend = [](router::Backend& real, net::Loop&) {
                       return std::make_unique<LateBackend>(real);
                     }}};
  std::vector<HttpClient> clients_;
  std::string etag_;
};

TEST_F(Interleaved, OneOfTheUpdatesWithAnEtagWins) {
  for (int round = 0; round < 20; ++round) {
    const std::string body = fmt::format(R"({{"value":1,"etag":"{}"}})", etag_);
    for (HttpClient& client : clients_) client.send("PATCH", kItem, body);
    std::map<int, int> codes;
    for (HttpClient& client : clients_) {
      const HttpResponse response = client.response();
      if (response.code == 200) etag_ = member(response.body, "etag");
      ++codes[response.code];
    }
    ASSERT_EQ(codes, (std::map<int, int>{{200, 1}, {409, 7}}));
  }
}

TEST_F(Interleaved, UpdatesOfDifferentFieldsLoseNone) {
  for (int round = 1; round <= 50; ++round) {
    clients_[0].send("PATCH", kItem, fmt::format(R"({{"value":{}}})", round));
    clients_[1].send("PATCH", kItem, fmt::format(R"({{"numericSortKey":{}}})", round));
    for (std::size_t index = 2; index < clients_.size(); ++index) {
      clients_[index].send("PATCH", kItem, R"({"ttl":"60s"})");
    }
    for (HttpClient& client : clients_) ASSERT_EQ(client.response().code, 200);
    const std::string item = clients_[0].request("GET", kItem).body;
    ASSERT_EQ(member(item, "value"), std::to_string(round));
    ASSERT_EQ(member(item, "numericSortKey"), std::to_string(round));
  }
}

TEST_F(Interleaved, AnUpdateDoesNotBringBackADeletedItem) {
  for (int round = 0; round < 50; ++round) {
    clients_[0].send("PATCH", kItem, R"({"numericSortKey":1})");
    clients_[1].send("DELETE", kItem);
    clients_[0].response();
    ASSERT_EQ(clients_[1].response().code, 200);
    ASSERT_EQ(clients_[0].request("GET", kItem).code, 404);
    clients_[0].request("PATCH", fmt::format("{}?allowMissing=true", kItem), R"({"value":0})");
  }
}

TEST_F(Interleaved, AClientMayLeaveInTheMiddleOfAnUpdate) {
  for (int round = 0; round < 50; ++round) server_.http().send("PATCH", kItem, R"({"value":0})");
  EXPECT_EQ(member(clients_[0].request("GET", kItem).body, "value"), "0");
}

}  // namespace
}  // namespace mayfly::testing
