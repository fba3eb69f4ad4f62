// bench-sdk WORK PORT ITEMS SECONDS VALUE TOGETHER: makes calls through the C++ SDK, with the key
// in MAYFLY_KEY, and prints the microseconds of its own CPU that one takes.

#include <mayfly/client.h>

#include <charconv>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <random>

namespace {

using namespace mayfly::client;
using namespace std::chrono_literals;

// Written in place: a table of keys would add its own cache miss to each call.
class Keys {
 public:
  explicit Keys(std::size_t items) : items_(items) {}

  const std::string& next() {
    // The leading 1 keeps the zeros, and the colon takes its place.
    char* colon = text_.data() + text_.find(':');
    std::to_chars(colon, text_.data() + text_.size(), 10'000'000 + random_() % items_);
    *colon = ':';
    return text_;
  }

 private:
  std::size_t items_;
  std::minstd_rand random_;
  std::string text_ = "player:0000000";
};

void require(bool is_right) {
  if (!is_right) throw std::runtime_error("a call gave a wrong result");
}

}  // namespace

int main(int count, char** words) try {
  const char* api_key = std::getenv("MAYFLY_KEY");
  if (count != 7 || !api_key) return 2;
  const std::string_view work = words[1];
  Keys keys(std::stoul(words[3]));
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
  const auto end = std::chrono::steady_clock::now() + Seconds(std::stod(words[4]));
  const std::clock_t cpu_before = std::clock();
  double calls = 0;
  while (std::chrono::steady_clock::now() < end) {
    for (int pipelined = 0; pipelined < together; ++pipelined, ++calls) call(keys.next());
    client.run();
  }
  std::cout << static_cast<double>(std::clock() - cpu_before) * 1e6 / CLOCKS_PER_SEC / calls;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
