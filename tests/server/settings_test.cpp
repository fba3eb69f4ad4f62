#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/quantity.h"
#include "server/machine.h"
#include "server/settings.h"

namespace mayfly::server {
namespace {

using ::testing::HasSubstr;
namespace fs = std::filesystem;

class Files : public ::testing::Test {
 protected:
  Files() { root = mkdtemp(root.data()); }
  ~Files() override { fs::remove_all(root); }

  std::string write(const std::string& name, std::string_view text) const {
    const fs::path path = root + "/" + name;
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text;
    return path;
  }

  Expected<Settings> from_file(std::string_view text) const {
    return read_settings({{"config", write("mayfly.toml", text)}}, {});
  }

  std::string root = fs::temp_directory_path() / "mayfly-XXXXXX";
};

TEST(Quantity, SizesAreBinaryAndDurationsKeepMilliseconds) {
  EXPECT_EQ(read_size("64KB"), 65536);
  EXPECT_EQ(read_size("1.5 gib"), 3LL << 29);
  EXPECT_EQ(read_size("12"), 12);
  EXPECT_EQ(read_duration("0.25"), 250);
  EXPECT_EQ(read_duration("90D"), 90 * kDay);
  for (const std::string_view bad :
       {"", "MB", "-1", "1,5GB", "1e3", "nan", "inf", "9999999999TB"}) {
    EXPECT_EQ(read_size(bad), std::nullopt) << bad;
  }
}

TEST_F(Files, FlagsWinOverVariablesAndThoseOverTheFile) {
  const std::string file =
      write("a.toml", "port = 1\nhttp-port = 1\nthreads = 1\nephemeral = true");
  const auto settings =
      read_settings({{"port", "3"}, {"data-dir", "here"}}, {{"MAYFLY_CONFIG", file},
                                                            {"MAYFLY_PORT", "2"},
                                                            {"MAYFLY_HTTP_PORT", "2"},
                                                            {"MAYFLY_THREADS", ""}});
  ASSERT_TRUE(settings) << settings.error().message;
  EXPECT_EQ(settings->port, 3);
  EXPECT_EQ(settings->http_port, 2);
  EXPECT_EQ(settings->threads, 1U);
  EXPECT_FALSE(settings->ephemeral);
}

TEST_F(Files, AFileReadsTheSameHoweverItWasSaved) {
  const auto settings = from_file(
      "\xEF\xBB\xBF# mine\r\n\r\nMax_Memory = \"2 gb\"\r\nlimits = 'Roblox'\r\nport = \"7\"\r\n"
      "stall-timeout = 1.5\r\nvalkey = [\"a:1\", \"[::1]:2\"]\r\n");
  ASSERT_TRUE(settings) << settings.error().message;
  EXPECT_EQ(settings->max_memory, 2LL << 30);
  EXPECT_EQ(settings->limits, policy::Preset::Roblox);
  EXPECT_EQ(settings->port, 7);
  EXPECT_EQ(settings->stall_timeout, 1500);
  EXPECT_EQ(settings->valkey, (std::vector<net::Address>{{"a", 1}, {"::1", 2}}));
}

TEST_F(Files, AMistakeInAFileIsNamed) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"prot = 1", "'prot' is not a setting"},
      {"[server]\nport = 1", "line 1: 'server' is not a setting"},
      {"\nmax-memory = 2GB", "line 2: not valid TOML"},
      {"port = 65536", "port is '65536', but must be a port"},
      {"fsync = true", "must be second or always"},
      {"valkey = 'host'", "must be HOST:PORT"},
      {"http-port = 1\nhttp_port = 2", "given twice"},
      {"ephemeral = true\ndata-dir = 'x'", "data-dir cannot go with ephemeral"},
      {"\xFF\xFEp", "save it as UTF-8"},
  };
  for (const auto& [text, message] : cases) {
    const auto settings = from_file(text);
    ASSERT_FALSE(settings) << text;
    EXPECT_THAT(settings.error().message, HasSubstr(message));
  }
  EXPECT_THAT(read_settings({{"config", root}}, {}).error().message, HasSubstr("Is a directory"));
}

TEST(Settings, PlaintextStaysOnLoopbackUnlessAProxyEndsTls) {
  const auto allowed = [](Settings settings) { return complete(settings).has_value(); };
  for (const char* bind : {"127.0.0.1", "127.1.2.3", "::1", "localhost"}) {
    EXPECT_TRUE(allowed({.bind = bind})) << bind;
  }
  for (const char* bind : {"0.0.0.0", "0", "::", "192.0.2.1"}) {
    EXPECT_FALSE(allowed({.bind = bind})) << bind;
    EXPECT_TRUE(allowed({.bind = bind, .behind_proxy = true})) << bind;
    EXPECT_TRUE(allowed({.bind = bind, .tls_cert = "c", .tls_key = "k"})) << bind;
  }
}

TEST_F(Files, MemoryIsBoundByEveryControlGroupAbove) {
  write("proc/self/cgroup", "0::/system.slice/mayfly.service\n");
  write("sys/fs/cgroup/system.slice/mayfly.service/memory.max", "max\n");
  write("sys/fs/cgroup/system.slice/memory.max", "3000000\n");
  EXPECT_EQ(usable_memory(root), 3'000'000);
  write("sys/fs/cgroup/memory.max", "2000000\n");
  EXPECT_EQ(usable_memory(root), 2'000'000);

  write("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/1\n");
  write("sys/fs/cgroup/memory/docker/1/memory.limit_in_bytes", "1000000\n");
  EXPECT_EQ(usable_memory(root), 1'000'000);
}

}  // namespace
}  // namespace mayfly::server
