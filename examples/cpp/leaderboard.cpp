// A global leaderboard, shown from a game loop that never waits: the top three, and one player's
// own rank among their neighbours.

#include "servers.h"

using namespace mayfly::client;
using namespace std::chrono_literals;

void print(const std::vector<Row>& rows, std::int64_t rank) {
  for (const Row& row : rows) {
    std::cout << "  " << rank++ << ". " << row.key << ' ' << *row.sort_key.number() << '\n';
  }
}

int main() {
  on_game_servers(1, [](Client& client, int) {
    const SortedMap scores = client.sorted_map("scores");
    const auto finish_round = [&](const std::string& player, int score) {
      // Only a personal best is kept.
      scores.set_if_higher(player, "{}", score, 24h).then([](const Result<bool>& best) {
        if (!best.ok()) std::cerr << best.error().text() << '\n';
      });
    };
    for (int player = 1; player <= 100; ++player) {
      finish_round("player" + std::to_string(player), player * 10);
    }
    finish_round("ana", 505);
    finish_round("ana", 120);

    // All these calls leave together, and run in order.
    scores.range(Direction::Descending, 3).then([](const auto& top) {
      std::cout << "top three\n";
      print(top.value(), 1);
    });
    scores.around("ana", Direction::Descending, 1, 1).then([](const auto& around) {
      std::cout << "around ana\n";
      if (around.value()) print(around.value()->items, around.value()->first_rank);
    });

    while (!client.idle()) {
      client.poll();
      std::this_thread::sleep_for(16ms);  // the rest of a frame
    }
  });
}
