#include "server/config_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "base/text.h"
#include "server/small_file.h"

namespace mayfly::server {
namespace {

std::optional<std::string> text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return fmt::format("{}", flag->get());
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (!node.is_array()) return std::nullopt;
  std::string list;
  for (const toml::node& element : *node.as_array()) {
    if (!element.is_string()) return std::nullopt;
    list += (list.empty() ? "" : ",") + element.as_string()->get();
  }
  return list;
}

}  // namespace

Expected<Given> read_config_file(const std::string& path) {
  const Expected<std::string> text = read_small_file(path);
  if (!text) return tl::unexpected(text.error());
  toml::table table;
  try {
    table = toml::parse(*text);
  } catch (const toml::parse_error& error) {
    return invalid(fmt::format("{}, line {}: not valid TOML: {}", path, error.source().begin.line,
                               error.description()));
  }
  Given given;
  for (const auto& [key, node] : table) {
    const std::optional<std::string> value = text_of(node);
    if (!value) {
      return invalid(fmt::format(
          "{}, line {}: {} is not a setting; each is one `name = value` line, in no section", path,
          node.source().begin.line, quoted_for_message(key.str())));
    }
    given.emplace(key.str(), *value);
  }
  return given;
}

}  // namespace mayfly::server
