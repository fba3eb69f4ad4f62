#include "server/settings.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "net/listener.h"
#include "policy/key.h"
#include "server/config_file.h"
#include "server/machine.h"

namespace mayfly::server {
namespace {

constexpr std::string_view kPrefix = "MAYFLY_";
constexpr std::size_t kMostDefaultThreads = 4;
constexpr std::int64_t kMostDefaultBuffers = std::int64_t{1} << 30;

// `HTTP_PORT` and `http_port` are `http-port`.
std::string plain_name(std::string_view written) {
  std::string name = boost::algorithm::to_lower_copy(std::string(written));
  std::ranges::replace(name, '_', '-');
  return name;
}

const Setting* find_setting(std::string_view written) {
  const auto found = std::ranges::find(setting_table(), plain_name(written), &Setting::name);
  return found == setting_table().end() ? nullptr : &*found;
}

// Each name in `given` is a setting's, as the user wrote it after `prefix`.
Expected<> apply(const Given& given, std::string_view prefix, Settings& settings) {
  std::set<std::string_view> seen;
  for (const auto& [name, text] : given) {
    const Setting* setting = find_setting(name);
    if (setting == nullptr) {
      return invalid(fmt::format("{}{} is not a setting; `mayfly serve --help` lists them", prefix,
                                 quoted_for_message(name)));
    }
    if (!seen.insert(setting->name).second) {
      return invalid(fmt::format("{}{} is given twice, spelt in two ways", prefix, name));
    }
    if (const auto expected = setting->read(text, settings); !expected.empty()) {
      return invalid(fmt::format("{}{} is {}, but must be {}", prefix, name,
                                 quoted_for_message(text), expected));
    }
  }
  if (!seen.contains("data-dir")) return {};
  if ((seen.contains("ephemeral") && settings.ephemeral) || seen.contains("valkey")) {
    return invalid(
        fmt::format("{}data-dir cannot go with ephemeral or valkey, which store nothing here",
                    prefix == kPrefix ? "" : prefix));
  }
  // Asking for a data directory overrules a source that counts for less.
  settings.ephemeral = false;
  return {};
}

// Other programs set MAYFLY_* variables too, so one that means nothing here cannot be an error.
Given variables_of_settings(const Given& environment) {
  static constexpr std::string_view kNotSettings[] = {"CONFIG",  "URL",   "KEY",  "UNIVERSE",
                                                      "CA_FILE", "BUILD", "TOOLS"};
  Given variables;
  for (const auto& [variable, text] : environment) {
    if (!variable.starts_with(kPrefix) || text.empty()) continue;
    const std::string name = variable.substr(kPrefix.size());
    if (find_setting(name) != nullptr) {
      variables[name] = text;
    } else if (std::ranges::count(kNotSettings, name) == 0) {
      spdlog::warn("the variable {} is not a setting, and has no effect",
                   quoted_for_message(variable));
    }
  }
  return variables;
}

}  // namespace

Expected<Settings> read_settings(const Given& flags, const Given& environment) {
  Given others = flags;
  std::string path;
  if (const auto config = others.extract("config")) {
    path = config.mapped();
  } else if (environment.contains("MAYFLY_CONFIG")) {
    path = environment.at("MAYFLY_CONFIG");
  }

  Settings settings;
  const Expected<Given> file = path.empty() ? Given() : read_config_file(path);
  return file.and_then([&](const Given& keys) { return apply(keys, path + ": ", settings); })
      .and_then([&] { return apply(variables_of_settings(environment), kPrefix, settings); })
      .and_then([&] { return apply(others, "--", settings); })
      .map([&] { return settings; });
}

Expected<> complete(Settings& settings) {
  if (settings.tls_cert.empty() != settings.tls_key.empty()) {
    return invalid("--tls-cert and --tls-key go together");
  }
  if (settings.valkey_cert.empty() != settings.valkey_key.empty()) {
    return invalid("--valkey-cert and --valkey-key go together");
  }
  if (!settings.valkey_user.empty() && settings.valkey_password.empty()) {
    return invalid("--valkey-user needs MAYFLY_VALKEY_PASSWORD");
  }
  const Expected<std::string> host = net::resolve(settings.bind);
  if (!host) return invalid("--bind: " + host.error().message);
  settings.bind = *host;
  if (!net::is_loopback(*host) && settings.tls_cert.empty() && !settings.behind_proxy) {
    return invalid(fmt::format(
        "on {} keys would cross the network as plaintext: give --tls-cert and --tls-key, or "
        "--behind-proxy if something else ends TLS",
        *host));
  }
  if (!settings.admin_key.empty()) {
    if (auto good = policy::check_admin_key(settings.admin_key, "MAYFLY_ADMIN_KEY"); !good)
      return good;
  } else if (settings.ephemeral || !settings.valkey.empty()) {
    return invalid("with no data directory to keep admin.key in, MAYFLY_ADMIN_KEY must be set");
  }

  const std::int64_t memory = usable_memory();
  if (settings.max_memory == 0 && settings.valkey.empty()) settings.max_memory = memory / 4 * 3;
  if (settings.max_buffers == 0) settings.max_buffers = std::min(memory / 8, kMostDefaultBuffers);
  if (settings.threads == 0) settings.threads = std::min(usable_cores(), kMostDefaultThreads);

  // Connections must never take the descriptors that the log needs.
  const std::size_t reserved =
      64 + net::Listener::kMaxRefusals + settings.threads * (settings.valkey.empty() ? 4 : 128);
  const std::size_t files = raise_file_limit();
  if (files <= reserved) {
    return invalid(
        fmt::format("the limit of {} open files is too low: raise it with ulimit -n", files));
  }
  settings.max_connections = std::min(settings.max_connections, files - reserved);
  return {};
}

}  // namespace mayfly::server
