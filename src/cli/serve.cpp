#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <memory>

#include "base/version.h"
#include "cli/allocator.h"
#include "cli/subcommand.h"
#include "server/server.h"

namespace mayfly::cli {
namespace {

struct Flags {
  server::Given given() const {
    server::Given all;
    for (const auto& [name, value] : values) {
      if (value) all[name] = *value;
    }
    for (const auto& [name, on] : switches) {
      if (on) all[name] = *on ? "true" : "false";
    }
    return all;
  }

  std::map<std::string, std::optional<std::string>> values;
  std::map<std::string, std::optional<bool>> switches;
};

server::Given environment() {
  server::Given variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

// Threads inherit the mask, so from here on these signals arrive only where they are waited for.
sigset_t hold_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

void serve_until_told_to_stop(server::Server& server, sigset_t signals) {
  for (int number = 0; sigwait(&signals, &number) == 0 && number == SIGHUP;) {
    if (const Expected<> reloaded = server.reload_certificate()) {
      spdlog::info("reloaded the certificate");
    } else {
      spdlog::warn("reloaded nothing: {}", reloaded.error().message);
    }
  }
  server.withdraw();
  spdlog::info("draining");
  // A second signal cuts the delay short.
  sigdelset(&signals, SIGHUP);
  const Millis delay = server.settings().drain_delay;
  const timespec patience{delay / kSecond, delay % kSecond * 1'000'000};
  sigtimedwait(&signals, nullptr, &patience);
  server.drain();
}

Expected<> serve(const Flags& flags) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("mayfly"));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  const auto settings = server::read_settings(flags.given(), environment());
  if (!settings) return tl::unexpected(settings.error());

  const sigset_t signals = hold_signals();
  const auto started = server::Server::start(*settings, {.allocator = store_allocator()});
  if (!started) return tl::unexpected(started.error());
  server::Server& server = **started;
  const server::Settings& used = server.settings();
  const bool unlimited = used.max_memory == engine::kUnlimited;
  spdlog::info("mayfly {}: threads={} max-memory={} max-connections={}", version(), used.threads,
               unlimited ? "none" : fmt::format("{}MB", used.max_memory >> 20),
               used.max_connections);
  std::printf("mayfly ready resp=%s http=%s\n", server.resp_address().text().c_str(),
              server.http_address().text().c_str());
  std::fflush(stdout);

  serve_until_told_to_stop(server, signals);
  return {};
}

}  // namespace

void add_serve(Subcommand root) {
  Subcommand command = root.add("serve", "Run the server");
  const auto flags = std::make_shared<Flags>();
  command.optional("--config", "FILE", flags->values["config"],
                   "A TOML file with any of these settings; each is also a MAYFLY_* variable");
  for (const server::Setting& setting : server::setting_table()) {
    const std::string name(setting.name);
    const std::string help(setting.help);
    if (setting.form == server::Setting::Form::Switch) {
      command.flag("--" + name, flags->switches[name], help);
    } else if (setting.form == server::Setting::Form::Value) {
      command.optional("--" + name, std::string(setting.placeholder), flags->values[name], help);
    }
  }
  command.on_run([flags] { return serve(*flags); });
}

}  // namespace mayfly::cli
