// A guild's chest, shared by players on several servers. Each kind of thing has a key of its own,
// so that servers seldom get in each other's way.

#include <syncstream>

#include "servers.h"

using namespace mayfly::client;
using namespace std::chrono_literals;

int main() {
  on_game_servers(1, [](Client& client, int) {
    client.hash_map("chest").set("potions", "25", 24h).wait().value();
  });

  on_game_servers(4, [](Client& client, int server) {
    const HashMap chest = client.hash_map("chest");
    const std::string player = "player" + std::to_string(server);

    // A count needs no update(): an increment stops at its bound by itself.
    int taken = 0;
    while (taken < 10 && chest.increment("potions", -1, {.min = 0}).wait().value()) ++taken;

    // There is one crown. Whoever finds it unclaimed claims it, and the others cancel.
    const auto claim = [&](const std::optional<std::string>& owner) {
      return owner ? std::nullopt : std::optional(quote(player));
    };
    const bool crowned = chest.update("crown", claim, 24h).wait().value().has_value();

    std::osyncstream(std::cout) << player << " took " << taken << " potions"
                                << (crowned ? " and the crown\n" : "\n");
  });

  on_game_servers(1, [](Client& client, int) {
    for (const Row& row : client.hash_map("chest").list(100).wait().value().items) {
      std::cout << row.key << ": " << row.value << '\n';
    }
  });
}
