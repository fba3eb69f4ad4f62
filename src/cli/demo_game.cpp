#include "cli/demo_game.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace mayfly::cli {
namespace {

constexpr std::int64_t kServers = 20;
constexpr const char* kRegions[] = {"europe", "america", "asia"};
constexpr const char* kLots[] = {"dragon-egg", "ember-blade", "moon-cloak", "storm-bow"};

}  // namespace

std::vector<DemoGame::Move> DemoGame::turn() {
  const double seconds = static_cast<double>(elapsed_) / kSecond;
  busyness_ = 1 + 0.25 * std::sin(seconds / 13) + 0.1 * std::sin(seconds / 3.1);
  if (elapsed_ % (30 * kSecond) == 0) report_players();
  at_rate(3, [this] { score(); });
  at_rate(6, [this] { change_inventory(); });
  at_rate(0.8, [this] { bid(); });
  make_matches();
  make_mistakes();
  elapsed_ += kTurn;
  return std::exchange(moves_, {});
}

void DemoGame::report_players() {
  for (std::int64_t server = 0; server < kServers; ++server) {
    plan(fmt::format(R"(["MS.USERS","demo-{}",{}])", server, (players_ + server) / kServers));
  }
  plan(R"(["HM.SET","settings","live-event",{"name":"Double XP weekend","boost":2},"TTL",300])");
}

void DemoGame::score() {
  const std::string who = player();
  plan(fmt::format(R"(["SM.INCR","leaderboard:season","{}",{},{{"level":{}}},"TTL",3600])", who,
                   10 + pick(490), 1 + pick(60)));
  if (pick(3) == 0) {
    plan(fmt::format(
        R"(["SM.SET","leaderboard:daily","{}",{{"lap":{}}},"TTL",600,"SORTKEY",{},"IF","HIGHER"])",
        who, pick(5), pick(100'000)));
  }
  if (pick(8) == 0) plan(R"(["SM.RANGE","leaderboard:season","DESC",10])");
}

void DemoGame::change_inventory() {
  const std::string who = player();
  if (pick(3) != 0) return plan(fmt::format(R"(["HM.GET","inventories","{}"])", who));
  plan(fmt::format(
      R"(["HM.SET","inventories","{}",{{"gold":{},"gems":{},"bag":["{}","{}"],"pets":{}}},"TTL",90])",
      who, pick(50'000), pick(300), kLots[pick(4)], kLots[pick(4)], pick(12)));
}

void DemoGame::make_matches() {
  at_rate(1.2, [this] {
    plan(fmt::format(R"(["Q.ADD","lobby:{}",{{"player":"{}","skill":{}}},"TTL",60,"PRIORITY",{}])",
                     kRegions[pick(3)], player(), 800 + pick(1400), pick(10) / 9));
  });
  at_rate(0.17, [this] {
    const char* region = kRegions[pick(3)];
    plan(fmt::format(R"(["Q.READ","lobby:{}",8,"ALL"])", region), [this, region](Json read) {
      const std::vector<Json> parts = read.elements();
      if (parts.empty()) return;
      plan(fmt::format(R"(["HM.SET","matches","match-{}",{{"region":"{}","map":{}}},"TTL",45])",
                       ++matches_, region, pick(9)));
      plan(fmt::format(R"(["Q.REMOVE","lobby:{}",{}])", region, parts[0].raw()));
    });
  });
}

// Read, then write if unchanged: bids on one lot in one turn race each other.
void DemoGame::bid() {
  const char* lot = kLots[pick(4)];
  plan(fmt::format(R"(["SM.ITEM","auctions","{}"])", lot), [this, lot](Json item) {
    const std::vector<Json> parts = item.elements();
    const double highest = parts.empty() ? 100 : std::atof(parts[1].text().c_str());
    plan(fmt::format(R"(["SM.CAS","auctions","{}",{},{{"bidder":"{}"}},"TTL",120,"SORTKEY",{}])",
                     lot, parts.empty() ? R"("0")" : parts[2].raw(), player(), highest + 5));
  });
}

void DemoGame::make_mistakes() {
  at_rate(5, [this] { plan(R"(["HM.GET","settings","live-event"])"); });
  at_rate(0.5, [this] { plan(R"(["Q.READ","gifts",1])"); });
  at_rate(0.01, [this] {
    plan(fmt::format(R"(["HM.SET","replays","replay-{}","{}","TTL",60])", pick(12),
                     std::string(static_cast<std::size_t>(24'000 + pick(11'000)), 'A')));
  });
}

void DemoGame::at_rate(double rate, const std::function<void()>& act) {
  const double mean = rate * busyness_ * static_cast<double>(players_ * kTurn) / kMinute;
  for (int times = std::poisson_distribution<int>(mean)(random_); times > 0; --times) act();
}

std::int64_t DemoGame::pick(std::int64_t below) {
  return std::uniform_int_distribution<std::int64_t>(0, below - 1)(random_);
}

void DemoGame::plan(std::string command, std::function<void(Json)> on_done) {
  moves_.push_back({std::move(command), std::move(on_done)});
}

}  // namespace mayfly::cli
