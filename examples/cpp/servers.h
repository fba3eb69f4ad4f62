#pragma once

#include <mayfly/client.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

// Plays `count` game servers at once. Each calls `play(client, number)` with a client of its own,
// for the server that MAYFLY_HOST, MAYFLY_PORT and MAYFLY_KEY name. A Failure ends the program.
inline void on_game_servers(int count, const auto& play) {
  mayfly::client::Options options;
  if (const char* host = std::getenv("MAYFLY_HOST")) options.host = host;
  if (const char* key = std::getenv("MAYFLY_KEY")) options.key = key;
  if (const char* port = std::getenv("MAYFLY_PORT")) {
    options.port = static_cast<std::uint16_t>(std::atoi(port));
  }

  std::vector<std::jthread> servers;
  for (int number = 1; number <= count; ++number) {
    servers.emplace_back([&, number] {
      try {
        mayfly::client::Client client(options);
        play(client, number);
      } catch (const mayfly::client::Failure& failure) {
        std::cerr << failure.what() << '\n';
        std::_Exit(1);
      }
    });
  }
}
