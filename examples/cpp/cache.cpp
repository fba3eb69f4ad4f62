// A cache in front of a slower store, shared by all servers.

#include "servers.h"

using namespace mayfly::client;
using namespace std::chrono_literals;

std::string load_from_database(const std::string& player) {
  std::cout << "loading " << player << " from the database\n";
  std::this_thread::sleep_for(100ms);
  return R"({"name":)" + quote(player) + R"(,"level":7})";
}

// A cache that fails is only a miss: the game goes on without it.
std::string profile_of(const HashMap& cache, const std::string& player) {
  const auto cached = cache.get(player).wait();
  if (cached.ok() && cached.value()) return *cached.value();

  std::string profile = load_from_database(player);
  // Only if still absent, so as not to replace a newer copy that another server has put there.
  const auto stored = cache.compare_set(player, kAbsent, profile, 5min).wait();
  if (!stored.ok()) std::cerr << stored.error().text() << '\n';
  return profile;
}

int main() {
  const auto visit = [](Client& client, int) {
    const std::string profile = profile_of(client.hash_map("profiles"), "ana");
    std::cout << profile << '\n';
  };
  on_game_servers(1, visit);
  on_game_servers(1, visit);

  // Whoever changes the profile in the database drops the copy.
  on_game_servers(1, [](Client& client, int) {
    client.hash_map("profiles").remove("ana").wait().value();
    std::cout << "ana's profile has changed\n";
  });
  on_game_servers(1, visit);
}
