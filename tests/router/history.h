#pragma once

#include <fmt/format.h>

#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "support/rig.h"

namespace mayfly::testing {

// Sends a model's commands to the store in pipelines of random length, and compares each reply with
// the one that the model expects. What the store alone chooses (etags, receipts, ids) is written
// `$name`: its first sight binds it to a text never seen before, and later ones must agree.
class History {
 public:
  // --gtest_random_seed=N plays other histories.
  History(Answering answering, int seed)
      : rig_(answering),
        random_(static_cast<unsigned>(seed + 1000 * GTEST_FLAG_GET(random_seed))) {}

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  bool one_in(int odds) { return below(odds) == 0; }
  Millis now() const { return rig_.clock.now(); }
  std::string fresh_name() { return "$" + std::to_string(++names_); }

  // A short time with a fraction, or now and then none.
  Millis duration(Millis longest) {
    return one_in(25) ? 0 : 250 * (1 + below(static_cast<int>(longest / 250)));
  }
  static std::string seconds(Millis time) {
    return fmt::format("{}", static_cast<double>(time) / 1000);
  }

  void expect(std::string command, std::string reply) {
    commands_.push_back(std::move(command));
    expected_.push_back(std::move(reply));
    if (one_in(12)) flush();
  }

  // For a reply that the model cannot predict whole.
  std::string ask(const std::string& command) {
    flush();
    return client_(command);
  }

  // The text of a name, if the store has shown it.
  std::string bound(const std::string& name) {
    flush();
    return bindings_[name];
  }

  void maybe_pass_time() {
    if (!one_in(40)) return;
    flush();
    rig_.clock.advance(one_in(150) ? 50 * kDay : 250 * below(8) + below(3) / 2);
    // Answers must be exact whether or not anything has been reclaimed.
    if (one_in(2)) rig_.settle();
  }

  void flush() {
    if (commands_.empty()) return;
    client_.start(commands_);
    if (client_.busy()) rig_.settle();
    for (std::size_t i = 0; i < commands_.size() && !::testing::Test::HasFailure(); ++i) {
      EXPECT_TRUE(unify(expected_[i], client_.replies[i].text))
          << commands_[i] << "\nexpected " << expected_[i] << "\n     got "
          << client_.replies[i].text << " " << client_.replies[i].message;
    }
    commands_.clear();
    expected_.clear();
  }

  static std::vector<std::string> tokens_of(const std::string& reply) {
    std::vector<std::string> tokens(1);
    for (const char c : reply) {
      if (c == '[' || c == ']' || c == ',') {
        tokens.emplace_back(1, c);
        tokens.emplace_back();
      } else {
        tokens.back() += c;
      }
    }
    std::erase(tokens, "");
    return tokens;
  }

 private:
  bool unify(const std::string& expected, const std::string& reply) {
    const auto wanted = tokens_of(expected);
    const auto got = tokens_of(reply);
    return std::equal(wanted.begin(), wanted.end(), got.begin(), got.end(),
                      [&](auto& want, auto& is) {
                        if (want[0] != '$') return want == is;
                        std::string& binding = bindings_[want];
                        if (!binding.empty()) return binding == is;
                        binding = is;
                        return is != "nil" && is != "0" && is[0] != '-' && seen_.insert(is).second;
                      });
  }

  Rig rig_;
  Client client_{rig_};
  std::mt19937_64 random_;
  int names_ = 0;
  std::vector<std::string> commands_;
  std::vector<std::string> expected_;
  std::map<std::string, std::string> bindings_;
  std::set<std::string> seen_;
};

inline std::string list_of(const std::vector<std::string>& parts) {
  return fmt::format("[{}]", fmt::join(parts, ","));
}

}  // namespace mayfly::testing
