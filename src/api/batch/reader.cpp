#include "api/batch/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/json.h"

namespace mayfly::batch {
namespace {

// Twice what the longest valid command has.
constexpr std::size_t kMaxWords = 2048;

// The array that `text` starts with, going by brackets and quotes alone.
struct Outline {
  explicit Outline(std::string_view text) {
    std::size_t depth = 0;
    bool in_string = false;
    for (std::size_t at = 0; at < text.size() && size == 0; ++at) {
      const char c = text[at];
      if (c == '"') in_string = !in_string;
      if (c == '"' || !in_string) skeleton += c;
      if (in_string) {
        if (c == '\\') ++at;
      } else if (c == '[' || c == '{') {
        ++depth;
      } else if ((c == ']' || c == '}') && --depth == 0) {
        size = at + 1;
      }
    }
  }

  std::size_t size = 0;  // 0: it has no end
  std::string skeleton;  // with every string emptied
};

// Cuts the body into words in one pass, checking each as it goes.
class Slicer {
 public:
  struct Slice {
    std::span<std::string_view> words;
    std::string_view problem;
  };

  Slicer(std::string_view body, Arena& arena) : body_(body), rest_(body), arena_(arena) {}

  Expected<> slice_body() {
    if (!json::take(rest_, '{')) return invalid(std::string(kWrongShape));
    if (!json::take(rest_, '}')) {
      do {
        if (auto member = slice_member(); !member) return member;
      } while (json::take(rest_, ','));
      if (!json::take(rest_, '}')) return malformed(kMissingMark);
    }
    if (!json::trim(rest_).empty()) return malformed("other text follows the value");
    if (!has_commands_) return invalid(std::string(kWrongShape));
    return {};
  }

  std::vector<Slice> slices;
  bool text = false;

 private:
  static constexpr std::string_view kWrongShape = R"(the body must be {"commands": [[...], ...]})";
  static constexpr std::string_view kMissingMark = "a comma or a closing bracket is missing";

  tl::unexpected<Error> malformed(std::string_view problem) const {
    return invalid(fmt::format("the body is not valid JSON from byte {} on: {}",
                               body_.size() - rest_.size(), problem));
  }

  json::Scan next_value() {
    const json::Scan found = json::scan(rest_);
    rest_.remove_prefix(found.consumed);
    return found;
  }

  Expected<> slice_member() {
    const json::Scan key = next_value();
    if (!key.problem.empty()) return malformed(key.problem);
    const auto name = json::read_string(key.value, arena_);
    if (!name || !json::take(rest_, ':')) return malformed("a member's name or colon is missing");
    if (*name == "commands") return slice_commands();

    const json::Scan member = next_value();
    if (!member.problem.empty()) return malformed(member.problem);
    if (*name == "text") text = member.value == "true";
    return {};
  }

  Expected<> slice_commands() {
    if (std::exchange(has_commands_, true)) return invalid("the body has commands twice");
    if (!json::take(rest_, '[')) return invalid(std::string(kWrongShape));
    if (json::take(rest_, ']')) return {};
    slices.reserve(std::min(rest_.size() / 32 + 1, kMaxCommands));
    words_.reserve(16);
    do {
      if (slices.size() == kMaxCommands) {
        return invalid(std::string(kTooManyCommands));
      }
      if (const std::string_view problem = slice_command(); !problem.empty()) {
        return malformed(problem);
      }
    } while (json::take(rest_, ','));
    if (!json::take(rest_, ']')) return malformed(kMissingMark);
    return {};
  }

  // Gives a problem only if it cannot be confined to this command.
  std::string_view slice_command() {
    json::skip_space(rest_);
    const std::string_view start = rest_;
    if (!json::take(rest_, '[')) {
      slices.push_back({.problem = "a command must be an array of words"});
      return next_value().problem;
    }
    words_.clear();
    if (!json::take(rest_, ']')) {
      do {
        if (words_.size() == kMaxWords) return skip(start, "the command has too many words");
        const json::Scan word = next_value();
        if (!word.problem.empty()) return skip_bad_word(start, word.problem);
        words_.push_back(word.value);
      } while (json::take(rest_, ','));
      if (!json::take(rest_, ']')) return kMissingMark;
    }
    const auto words = arena_.make<std::string_view>(words_.size());
    std::copy(words_.begin(), words_.end(), words.begin());
    slices.push_back({words, {}});
    return {};
  }

  std::string_view skip_bad_word(std::string_view command, std::string_view problem) {
    if (problem == json::kBadSyntax) {
      problem = "a string has a control character, a bad escape or a lone surrogate";
    }
    const auto why = fmt::format("word {} is not valid JSON: {}", words_.size() + 1, problem);
    return skip(command, arena_.keep(why));
  }

  std::string_view skip(std::string_view command, std::string_view why) {
    const Outline outline(command);
    if (json::problem_in(outline.skeleton) == json::kBadSyntax) return json::kBadSyntax;
    if (outline.size == 0) return "it ends too soon";
    rest_ = command.substr(outline.size);
    slices.push_back({.problem = why});
    return {};
  }

  std::string_view body_;
  std::string_view rest_;
  Arena& arena_;
  std::vector<std::string_view> words_;
  bool has_commands_ = false;
};

// The idempotency key followed by a command's position.
class Tokens {
 public:
  explicit Tokens(std::string_view key) : key_size_(key.copy(text_, command::kMaxTokenBytes)) {
    text_[key_size_] = '#';
  }

  std::string_view at(std::size_t position) {
    if (key_size_ == 0) return {};
    return {text_, std::to_chars(text_ + key_size_ + 1, std::end(text_), position).ptr};
  }

 private:
  char text_[command::kMaxTokenBytes + 8];
  std::size_t key_size_;
};

}  // namespace

Expected<std::span<command::Command>> read(std::string_view body, std::string_view idempotency_key,
                                           Arena& arena) {
  if (idempotency_key.size() > command::kMaxTokenBytes) {
    return invalid("Idempotency-Key is over the limit of 128 bytes");
  }
  Slicer slicer(body, arena);
  if (auto sliced = slicer.slice_body(); !sliced) return tl::unexpected(std::move(sliced.error()));

  const auto dialect = slicer.text ? command::Dialect::Text : command::Dialect::Json;
  const auto commands = arena.make<command::Command>(slicer.slices.size());
  Tokens tokens(idempotency_key);
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const auto& [words, problem] = slicer.slices[index];
    if (!problem.empty()) {
      commands[index].refusal = Status::InvalidRequest;
      commands[index].message = problem;
      continue;
    }
    if (slicer.text) {
      for (std::string_view& word : words) word = json::read_string(word, arena).value_or(word);
    }
    command::parse(words, dialect, arena, commands[index], tokens.at(index));
  }
  return commands;
}

}  // namespace mayfly::batch
