// bench-sdk WORK PORT ITEMS SECONDS VALUE TOGETHER: makes calls through the C++ SDK, with the key
// in MAYFLY_KEY, and prints the microseconds of its own CPU that one takes.

#include <mayfly/client.h>

#include <cstdlib>
#include <ctime>
#include <iostream>
#include <random>

namespace {

using namespace mayfly::client;
using namespace std::chrono_literals;

std::vector<std::string> keys_up_to(std::size_t items) {
  std::vector<std::string> keys;
  while (keys.size() < items) {
    keys.push_back("player:" + std::to_string(10'000'000 + keys.size()).substr(1));
  }
  return keys;
}

void require(bool is_right) {
  if (!is_right) throw std::runtime_error("a call gave a wrong result");
}

}  // namespace

int main(int count, char** words) try {
  const char* api_key = std::getenv("MAYFLY_KEY");
  if (count != 7 || !api_key) return 2;
  const std::string_view work = words[1];
  const std::vector<std::string> keys = keys_up_to(std::stoul(words[3]));
  const std::string value = words[5];
  const int together = std::stoi(words[6]);
  Client client({.port = static_cast<std::uint16_t>(std::stoi(words[2])), .key = api_key});
  const HashMap hash_map = client.hash_map("h");
  const SortedMap sorted_map = client.sorted_map("s");

  const auto is_value = [&](const Result<std::optional<std::string>>& result) {
    require(result.value() == value);
  };
  const auto call = [&](const std::string& key) {
    if (work == "get") {
      hash_map.get(key).then(is_value);
    } else if (work == "set") {
      hash_map.set(key, value, 1h).then([](const Result<bool>& set) { require(set.value()); });
    } else if (work == "update") {
      hash_map.update(key, std::identity(), 1h).then(is_value);
    } else if (work == "range") {
      sorted_map.range(Direction::Descending, 100).then([](const auto& rows) {
        require(rows.value().size() == 100);
      });
    } else {
      is_value(hash_map.get(key).wait());
    }
  };

  (void)client.ping().wait().value();
  std::minstd_rand random;
  const auto end = std::chrono::steady_clock::now() + Seconds(std::stod(words[4]));
  const std::clock_t cpu_before = std::clock();
  double calls = 0;
  while (std::chrono::steady_clock::now() < end) {
    for (int pipelined = 0; pipelined < together; ++pipelined, ++calls)
      call(keys[random() % keys.size()]);
    client.run();
  }
  std::cout << static_cast<double>(std::clock() - cpu_before) * 1e6 / CLOCKS_PER_SEC / calls;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
