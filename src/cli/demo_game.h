#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "base/time.h"
#include "cli/report.h"

namespace mayfly::cli {

// A made-up game with leaderboards, matchmaking, inventories and auctions. It has a few of the
// usual mistakes too, so that the dashboard has something to say. Every item is gone within an
// hour.
class DemoGame {
 public:
  static constexpr Millis kTurn = 100;

  struct Move {
    std::string command;                // a JSON array of words
    std::function<void(Json)> on_done;  // gets the reply, and may plan moves for the next turn
  };

  explicit DemoGame(std::int64_t players) : players_(players) {}

  // What the game's servers ask for in the next turn.
  std::vector<Move> turn();

 private:
  void report_players();
  void score();
  void change_inventory();
  void make_matches();
  void bid();
  void make_mistakes();

  // Calls `act` so often that, over time, each player does it `rate` times a minute.
  void at_rate(double rate, const std::function<void()>& act);
  std::int64_t pick(std::int64_t below);
  std::string player() { return "player-" + std::to_string(pick(players_)); }
  void plan(std::string command, std::function<void(Json)> on_done = {});

  std::int64_t players_;
  Millis elapsed_ = 0;
  double busyness_ = 1;
  std::int64_t matches_ = 0;
  std::mt19937_64 random_{std::random_device()()};
  std::vector<Move> moves_;
};

}  // namespace mayfly::cli
