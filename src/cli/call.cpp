#include <memory>

#include "base/json_writer.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/report.h"
#include "cli/subcommand.h"

namespace mayfly::cli {
namespace {

struct CallOptions {
  std::optional<std::string> universe;
  std::optional<std::string> scope;
  std::vector<std::string> words;
};

Expected<> call(const CallOptions& options) {
  if (options.words.empty()) return invalid("give a command, such as: mayfly call HM.GET map key");
  std::optional<std::uint64_t> universe;
  if (options.universe) {
    const auto given = read_universe(*options.universe);
    if (!given) return tl::unexpected(given.error());
    universe = *given;
  }
  Buffer body;
  json::Writer out(body);
  out.object().key("text").boolean(true).key("commands").array().array();
  for (const std::string& word : options.words) {
    if (!count_characters(word)) return invalid(quoted_for_message(word) + " is not valid UTF-8");
    out.string(word);
  }
  out.end_array().end_array().end_object();

  const auto reply = Client::from_environment().and_then([&](Client client) {
    return client.batch(body.view(), universe, options.scope.value_or(""));
  });
  if (!reply) return tl::unexpected(reply.error());
  const std::vector<Json> results = Json(*reply)["results"].elements();
  if (results.size() != 1)
    return invalid("the answer is not Mayfly's: " + quoted_for_message(*reply));
  if (auto error = error_in(results[0].raw())) return tl::unexpected(std::move(*error));
  return print_line(results[0]["ok"].raw());
}

}  // namespace

void add_call(Subcommand root) {
  const auto options = std::make_shared<CallOptions>();
  Subcommand command =
      root.add("call", "Run one command and print its reply as JSON: call [OPTIONS] WORD...");
  command.optional("--universe", "U", options->universe,
                   "By default the key's own, which for the admin key is 0");
  command.optional("--scope", "live|test", options->scope,
                   "By default live, or the key's only scope");
  command.rest(options->words);
  command.on_run([options] { return call(*options); });
}

}  // namespace mayfly::cli
