#include <algorithm>
#include <memory>

#include "api/batch/reader.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/utf8.h"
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

// The reply, in JSON.
Expected<std::string> send(Client& client, const std::vector<std::string>& words,
                           std::optional<std::uint64_t> universe, std::string_view scope) {
  Buffer body;
  json::Writer out(body);
  out.object().key("text").boolean(true).key("commands").array().array();
  for (const std::string& word : words) {
    if (!is_utf8(word)) return invalid(quoted_for_message(word) + " is not valid UTF-8");
    out.string(word);
  }
  out.end_array().end_array().end_object();
  const auto response = client.batch(body.view(), universe, scope);
  if (!response) return tl::unexpected(response.error());

  // Cut as text, since a value inside it may be nested as deep as a parser goes.
  constexpr std::string_view kStart = R"({"results":[{"ok":)";
  constexpr std::string_view kEnd = "}]}";
  if (response->starts_with(kStart) && response->ends_with(kEnd)) {
    return response->substr(kStart.size(), response->size() - kStart.size() - kEnd.size());
  }
  for (const Json& result : Json(*response)["results"].elements()) {
    if (auto error = error_in(result.raw())) return tl::unexpected(std::move(*error));
  }
  return invalid("the answer is not Mayfly's: " + quoted_for_message(*response));
}

// A batch cuts a long wait short. Makes `words` ask for the rest of it, if there is any.
bool continue_wait(std::vector<std::string>& words) {
  const std::vector<std::string_view> views(words.begin(), words.end());
  Arena arena;
  command::Command parsed;
  command::parse(views, command::Dialect::Text, arena, parsed);
  if (parsed.wait <= batch::kLongestWait) return false;
  if (parsed.wait == kNever) return true;
  const auto keyword = std::find_if(words.rbegin(), words.rend(), [](const std::string& word) {
    return equals_ignoring_case(word, "WAIT");
  });
  *keyword.base() =
      std::to_string(static_cast<double>(parsed.wait - batch::kLongestWait) / kSecond);
  return true;
}

Expected<> call(const CallOptions& options) {
  if (options.words.empty()) return invalid("give a command, such as: mayfly call HM.GET map key");
  std::optional<std::uint64_t> universe;
  if (options.universe) {
    const auto given = read_universe(*options.universe);
    if (!given) return tl::unexpected(given.error());
    universe = *given;
  }
  auto client = Client::from_environment();
  if (!client) return tl::unexpected(client.error());

  std::vector<std::string> words = options.words;
  Expected<std::string> reply;
  do {
    reply = send(*client, words, universe, options.scope.value_or(""));
  } while (reply && *reply == "null" && continue_wait(words));
  return reply.and_then(print_line);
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
