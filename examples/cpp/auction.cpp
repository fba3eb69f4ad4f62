// An auction across servers. The store keeps one item for a lot, its highest bid, however many
// come in; comparing and writing are one step, so no bid can overwrite a better one.

#include <syncstream>

#include "servers.h"

using namespace mayfly::client;
using namespace std::chrono_literals;

int main() {
  on_game_servers(4, [](Client& client, int server) {
    const SortedMap bids = client.sorted_map("auction");
    const std::string bidder = "bidder" + std::to_string(server);
    for (int round = 1; round <= 5; ++round) {
      const int amount = round * 100 + server;
      const bool leads = bids.set_if_higher("dragon-egg", quote(bidder), amount, 1h).wait().value();
      std::osyncstream(std::cout) << bidder << " bids " << amount
                                  << (leads ? " and leads\n" : ", too low\n");
    }
  });

  on_game_servers(1, [](Client& client, int) {
    const auto best = client.sorted_map("auction").get("dragon-egg").wait().value();
    std::cout << "sold to " << *unquote(best->value) << " for " << *best->sort_key.number() << '\n';
  });
}
