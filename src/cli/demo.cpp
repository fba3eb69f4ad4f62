#include <fmt/core.h>

#include <chrono>
#include <memory>
#include <thread>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/demo_game.h"
#include "cli/subcommand.h"

namespace mayfly::cli {
namespace {

// So that a turn fits in one batch.
constexpr std::uint64_t kMostPlayers = 20'000;

struct DemoOptions {
  std::optional<std::string> universe;
  std::optional<std::string> scope;
  std::optional<std::string> players;
  std::optional<std::string> length;
};

// A command that fails is part of the show. A batch that fails, or a missing right, ends it.
Expected<> play_turn(DemoGame& game, Client& client, std::uint64_t universe,
                     std::string_view scope) {
  const std::vector<DemoGame::Move> moves = game.turn();
  if (moves.empty()) return {};
  std::string commands;
  for (const DemoGame::Move& move : moves) append_to_list(commands, ",", move.command);
  const auto reply = client.batch(fmt::format(R"({{"commands":[{}]}})", commands), universe, scope);
  if (!reply) return tl::unexpected(reply.error());

  const std::vector<Json> results = Json(*reply)["results"].elements();
  for (std::size_t i = 0; i < std::min(moves.size(), results.size()); ++i) {
    const std::optional<Error> error = error_in(results[i].raw());
    if (error && error->status == Status::AccessDenied) return tl::unexpected(*error);
    if (!error && moves[i].on_done) moves[i].on_done(results[i]["ok"]);
  }
  return {};
}

Expected<> play(const DemoOptions& options) {
  const auto universe = read_universe(options.universe.value_or("424242"));
  if (!universe) return tl::unexpected(universe.error());
  const auto players = read_unsigned(options.players.value_or("2000"));
  if (!players || *players == 0 || *players > kMostPlayers) {
    return invalid(fmt::format("--players must be from 1 to {}", kMostPlayers));
  }
  const auto length = options.length ? read_duration(*options.length) : kNever;
  if (!length) return invalid("--for must be a duration, such as 90s or 5m");
  auto client = Client::from_environment();
  if (!client) return tl::unexpected(client.error());

  const std::string scope = options.scope.value_or("live");
  DemoGame game(static_cast<std::int64_t>(*players));
  Expected<> outcome = play_turn(game, *client, *universe, scope).and_then([&] {
    return print_line(
        fmt::format("{} players are playing, until Ctrl-C. Watch them at\n\n  "
                    "{}/#/overview?universe={}&scope={}"
                    "\n\nand sign in with the admin key, or the one in MAYFLY_KEY.",
                    *players, client->url(), *universe, scope));
  });
  auto next = std::chrono::steady_clock::now();
  for (Millis played = DemoGame::kTurn; outcome && played < *length; played += DemoGame::kTurn) {
    next = std::max(next + std::chrono::milliseconds(DemoGame::kTurn),
                    std::chrono::steady_clock::now());
    std::this_thread::sleep_until(next);
    outcome = play_turn(game, *client, *universe, scope);
  }
  return outcome;
}

}  // namespace

void add_demo(Subcommand root) {
  const auto options = std::make_shared<DemoOptions>();
  Subcommand demo =
      root.add("demo", "Play a busy game against a server, to watch on the dashboard");
  demo.optional("--universe", "U", options->universe,
                "By default 424242, to keep clear of your games");
  demo.optional("--scope", "live|test", options->scope, "By default live");
  demo.optional("--players", "N", options->players, "By default 2000");
  demo.optional("--for", "DURATION", options->length, "By default until it is interrupted");
  demo.on_run([options] { return play(*options); });
}

}  // namespace mayfly::cli
