// Skill-based matchmaking. Players join a queue. Lobby servers move them into a pool that is
// sorted by skill, and claim groups of neighbours from it; a player can leave at either stage.

#include <syncstream>

#include "servers.h"

using namespace mayfly::client;
using namespace std::chrono_literals;

constexpr std::size_t kMatchSize = 4;
constexpr double kMostSkillGap = 50;

// Gives whether anyone came. If this server dies meanwhile, they return to the queue.
bool admit(const Queue& queue, const SortedMap& pool) {
  const auto joined = queue.read(8, {.wait = 200ms}).wait().value();
  if (!joined) return false;
  for (const QueueItem& player : joined->items) {
    pool.set(player.id, "{}", std::stod(player.value), 2min).wait().value();
    // Gone from the queue: they left while we held them.
    const bool has_left = queue.remove(joined->receipt, {player.id}).wait().value() == 0;
    if (has_left) pool.remove(player.id).wait().value();
  }
  return true;
}

// Gives whether there was a match to try for.
bool match(const SortedMap& pool) {
  const auto waiting = pool.range(Direction::Ascending, 200, {.with_etags = true}).wait().value();
  for (auto first = waiting.begin(); std::size_t(waiting.end() - first) >= kMatchSize; ++first) {
    const auto end = first + kMatchSize;
    if (*end[-1].sort_key.number() - *first->sort_key.number() > kMostSkillGap) continue;

    // All four or none: it fails if one has left, or another lobby was quicker.
    std::vector<Step> claims;
    std::string players;
    for (auto player = first; player != end; ++player) {
      claims.push_back({.key = player->key, .etag = player->etag});
      players += ' ' + player->key;
    }
    if (pool.compare_set_all(claims).wait().value()) {
      std::osyncstream(std::cout) << "match:" << players << '\n';
    }
    return true;
  }
  return false;
}

int main() {
  on_game_servers(1, [](Client& client, int) {
    const Queue queue = client.queue("joining");
    // Three leagues of nine players, named by their skill.
    for (int number = 0; number < 27; ++number) {
      const std::string skill = std::to_string(1000 + number % 3 * 500 + number);
      queue.add(skill, {.ttl = 2min, .id = "player" + skill}).wait().value();
    }
    for (const char* player : {"player1000", "player1501", "player2002"}) {
      queue.cancel(player).wait().value();
      client.sorted_map("pool").remove(player).wait().value();
      std::cout << player << " left\n";
    }
  });

  on_game_servers(3, [](Client& client, int) {
    const SortedMap pool = client.sorted_map("pool");
    while (match(pool) || admit(client.queue("joining"), pool)) {
    }
  });
}
