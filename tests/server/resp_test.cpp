#include <gmock/gmock.h>

#include "command/table.h"
#include "support/test_server.h"

namespace mayfly::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Resp : public ::testing::Test {
 protected:
  TestServer server;
  RespClient client = server.resp();
  RespClient stranger = server.resp("");
};

TEST_F(Resp, DeniesAllButSigningInWithoutAKey) {
  for (const std::string_view line :
       {"PING", "ECHO a", "INFO", "COMMAND", "CLIENT ID", "SELECT 0", "HELLO 3", "HM.SET m k 1",
        "NONSENSE", "AUTH wrong", "HELLO 3 AUTH default wrong"}) {
    stranger.write(std::string(line) + "\r\n");
    EXPECT_THAT(stranger.reply(), StartsWith("-AccessDenied ")) << line;
  }
  EXPECT_EQ(stranger.call({"AUTH", kAdminKey}), "OK");
  stranger.send({"HM.GET", "m", "k"});
  EXPECT_EQ(stranger.raw_reply(), "$-1\r\n");
}

TEST_F(Resp, AuthChoosesUniverseAndScope) {
  for (const std::string_view user : {"default", "7", "7/test"}) {
    EXPECT_EQ(server.resp(kAdminKey, user).call({"HM.INCR", "m", "k", "1"}), "1") << user;
  }
  for (const std::string_view user : {"0", "7/live", "7/TEST"}) {
    EXPECT_EQ(server.resp(kAdminKey, user).call({"HM.INCR", "m", "k", "1"}), "2") << user;
  }
  for (const std::string_view user : {"", "x", "-1", "7/", "0/system", "18446744073709551616"}) {
    EXPECT_THAT(client.call({"AUTH", user, kAdminKey}),
                StartsWith("-InvalidRequest the user name"));
  }
  EXPECT_THAT(client.call({"AUTH", "7", "wrong"}), StartsWith("-AccessDenied"));
  EXPECT_THAT(client.call({"INFO", "session"}), HasSubstr("universe:0\r\nscope:live"));
}

TEST_F(Resp, HelloSignsInNamesAndSwitchesVersion) {
  EXPECT_THAT(stranger.call({"hello", "3", "setname", "lobby-1", "auth", "5", kAdminKey}),
              ::testing::AllOf(StartsWith("{server, mayfly, "), HasSubstr("proto, 3")));
  EXPECT_EQ(stranger.call({"CLIENT", "GETNAME"}), "lobby-1");
  EXPECT_THAT(stranger.call({"HELLO", "4"}), StartsWith("-NOPROTO"));
  stranger.send({"HM.GET", "m", "k"});
  EXPECT_EQ(stranger.raw_reply(), "_\r\n");
  EXPECT_THAT(stranger.call({"HELLO", "2"}), StartsWith("[server, mayfly, "));
}

TEST_F(Resp, AnswersWhatClientsAskOfAConnection) {
  EXPECT_EQ(client.call({"ping"}), "PONG");
  EXPECT_EQ(client.call({"PING", "a\r\nb"}), "a\r\nb");
  EXPECT_EQ(client.call({"ECHO", ""}), "");
  EXPECT_EQ(client.call({"SELECT", "0"}), "OK");
  EXPECT_EQ(client.call({"CLIENT", "SETINFO", "LIB-NAME", "x"}), "OK");
  EXPECT_EQ(client.call({"CLIENT", "GETNAME"}), "nil");
  EXPECT_NE(client.call({"CLIENT", "ID"}), server.resp().call({"CLIENT", "ID"}));
  EXPECT_THAT(client.call({"INFO"}), HasSubstr("loading:0\r\n"));
  EXPECT_EQ(client.call({"COMMAND", "COUNT"}), std::to_string(command::table().size()));
  EXPECT_EQ(client.call({"COMMAND", "INFO", "HM.GET", "nope"}),
            "[[hm.get, -3, [readonly], 0, 0, 0, [], [], [], []], nil]");
  for (const command::Spec& spec : command::table()) {
    EXPECT_THAT(client.call({"COMMAND", "DOCS", spec.name}), HasSubstr(std::string(spec.summary)));
  }
  client.write("QUIT\r\nHM.SET m k 1\r\n");
  EXPECT_EQ(client.read_to_end(), "+OK\r\n");
  EXPECT_EQ(server.resp().call({"HM.SIZE", "m"}), "0");
}

TEST_F(Resp, StaysUsableAfterBadInput) {
  for (const std::string_view line :
       {"NONSENSE", "HM.NONSENSE", "HM.GET m", "HM.SET m k {", "ECHO", "SELECT 1", "CLIENT KILL",
        "CLIENT SETNAME 'a b'", "COMMAND COUNT 1", "HELLO 3 AUTH x", "\"open", "\"a\\r\\n+OK\""}) {
    client.write(std::string(line) + "\r\n\r\n*0\r\nPING\n");
    EXPECT_THAT(client.reply(), StartsWith("-InvalidRequest ")) << line;
    EXPECT_EQ(client.reply(), "PONG") << line;
  }
}

TEST_F(Resp, ClosesOnBrokenFramingAfterAnsweringWhatCameBefore) {
  client.write("HM.SET m k 1\r\n*1\r\n$1\r\ntoo long\r\nHM.DEL m k\r\n");
  EXPECT_EQ(client.reply(), "0");
  EXPECT_THAT(client.reply(), StartsWith("-InvalidRequest protocol error"));
  EXPECT_EQ(client.reply(), "closed");
  EXPECT_EQ(server.resp().call({"HM.GET", "m", "k"}), "1");
}

TEST_F(Resp, TakesARequestOfExactly8MiB) {
  const std::size_t size =
      net::kMaxRequestBytes - std::strlen("*2\r\n$4\r\nECHO\r\n$8388582\r\n\r\n");
  EXPECT_EQ(client.call({"ECHO", std::string(size, 'x')}).size(), size);
  client.write("*2\r\n$4\r\nECHO\r\n$" + std::to_string(size + 1) + "\r\n");
  EXPECT_EQ(client.reply(), "-InvalidRequest a request is limited to 8 MiB");
  EXPECT_EQ(client.reply(), "closed");
}

TEST_F(Resp, Takes16KiBInAllBeforeAKey) {
  const std::string sign_in = "AUTH " + std::string(kAdminKey) + "\n";
  const std::string blank_lines(net::kMaxAnonymousBytes - sign_in.size(), '\n');
  stranger.write(blank_lines + sign_in + "ECHO " + std::string(100'000, 'x') + "\n");
  EXPECT_EQ(stranger.reply(), "OK");
  EXPECT_EQ(stranger.reply().size(), 100'000U);

  RespClient late = server.resp("");
  late.write("\n" + blank_lines + sign_in);
  EXPECT_EQ(late.reply(), "-InvalidRequest input before authentication is limited to 16 KiB");
  EXPECT_EQ(late.reply(), "closed");
}

TEST_F(Resp, KeepsOrderAcrossGroupsWaitsAndPauses) {
  const std::string value = '"' + std::string(30'000, 'v') + '"';
  for (int key = 0; key < 20; ++key) client.call({"SM.SET", "s", std::to_string(key), value});
  Buffer requests;
  resp::Writer out(requests);
  constexpr int kRounds = 600;
  for (int round = 0; round < kRounds; ++round) {
    out.request({"HM.INCR", "m", "k", "1"});
    if (round % 20 == 0) out.request({"SM.RANGE", "s", "ASC", "200"});
    if (round % 97 == 0) out.request({"PING"});
    if (round == 300) out.request({"Q.READ", "q", "1", "WAIT", "-1"});
  }
  client.write(requests.view());
  for (int round = 0; round < kRounds; ++round) {
    ASSERT_EQ(client.reply(), std::to_string(round + 1));
    if (round % 20 == 0) {
      ASSERT_GT(client.raw_reply().size(), 20 * value.size());
    }
    if (round % 97 == 0) {
      ASSERT_EQ(client.reply(), "PONG");
    }
    if (round != 300) continue;
    server.resp().call({"Q.ADD", "q", "42", "ID", "a"});
    ASSERT_THAT(client.reply(), HasSubstr("[[a, 42, 0, 1]]"));
  }
}

TEST_F(Resp, AWaitEndsOnStoreTime) {
  client.write("Q.READ q 1 WAIT 3600\r\n");
  EXPECT_TRUE(eventually([&] {
    server.advance(kHour);
    return client.has_input();
  }));
  EXPECT_EQ(client.reply(), "nil");
}

TEST_F(Resp, AClosedWaiterTakesNothing) {
  client.write("PING\r\nQ.READ q 1 WAIT -1\r\nQ.READ q 1\r\n");
  EXPECT_EQ(client.reply(), "PONG");
  client.close();
  ASSERT_TRUE(eventually([&] { return server.server().connections() == 1; }));
  RespClient other = server.resp();
  other.call({"Q.ADD", "q", "1", "ID", "a"});
  EXPECT_THAT(other.call({"Q.READ", "q", "1"}), HasSubstr("[[a, 1, 0, 1]]"));
}

TEST_F(Resp, RevokingAKeyEndsItsConnectionsAndWaits) {
  const std::string made =
      server.http().request("POST", "/v1/admin/keys", R"({"name":"game","universe":"7"})").body;
  const std::size_t start = made.find("\"key\":\"") + 7;
  const std::string key = made.substr(start, made.find('"', start) - start);
  RespClient idle = server.resp(key);
  RespClient waiter = server.resp(key);
  EXPECT_THAT(idle.call({"INFO"}), ::testing::Not(HasSubstr("used_memory")));
  waiter.write("PING\r\nQ.READ q 1 WAIT -1\r\n");
  EXPECT_EQ(waiter.reply(), "PONG");

  EXPECT_EQ(server.http().request("DELETE", "/v1/admin/keys/game").code, 200);
  EXPECT_EQ(idle.reply(), "closed");
  waiter.read_to_end();
  RespClient admin = server.resp(kAdminKey, "7");
  admin.call({"Q.ADD", "q", "1"});
  EXPECT_EQ(admin.call({"Q.SIZE", "q", "VISIBLE"}), "1");
}

}  // namespace
}  // namespace mayfly::testing
