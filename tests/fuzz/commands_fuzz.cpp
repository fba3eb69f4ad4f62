#include <algorithm>
#include <string>
#include <vector>

#include "api/resp/result_writer.h"
#include "base/text.h"
#include "base/utf8.h"
#include "command/reply.h"
#include "fuzz/fresh_store.h"
#include "fuzz/fuzz.h"
#include "policy/session.h"
#include "resp/reply_parser.h"
#include "resp/request_parser.h"

namespace mayfly::testing {
namespace {

// A fresh store with one caller.
class Game : private router::ReplySink, private FreshStore {
 public:
  Game() { session_.authenticate(kSecret, 1, {}); }

  void pass(Millis time) {
    clock_.advance(time);
    router_.tick();
    store_->commit();
  }

  void play(std::vector<std::string_view>& words, Arena& arena) {
    const std::string_view handle = arena.keep(handle_);
    std::ranges::replace(words, std::string_view("@"), handle);
    command::Command command;
    command::parse(words, command::Dialect::Text, arena, command);
    replies_.clear();
    const Task<std::size_t> run = session_.run({&command, 1}, *this);
    pass(0);
    if (!run.done()) pass(5 * kSecond);
    if (!run.done()) router_.drain();
    pass(0);
    require(run.done(), "a wait ends");
    const resp::Frame frame = resp::ReplyParser().parse(replies_.view());
    require(frame.complete() && frame.size == replies_.size(), "a command has exactly one reply");
  }

 private:
  void reply(const command::Command& command, const engine::Result& result) override {
    api::ResultWriter out(replies_, resp::Version::Resp2, scratch_);
    command::write_reply(out, command, result);
    require(result.status != Status::InternalError, "no input is a fault of the server");
    require(is_utf8(replies_.view()), "a reply is UTF-8");
    for (const core::ItemView& item : result.items) {
      require(json::problem_in(item.value).empty(), "only JSON is stored");
      require(item.deadline > clock_.now(), "an expired item is in no read");
    }
    if (is_failure(result.status)) return;
    if (result.receipt) {
      handle_ = command::ReceiptText(result).view();
    } else if (!result.text.empty()) {
      handle_ = result.text;
    } else if (!result.items.empty() || result.etag != 0) {
      handle_ = std::to_string(result.items.empty() ? result.etag : result.items[0].etag);
    }
  }

  policy::Session session_{{registry_, router_}};
  Buffer replies_;
  Buffer scratch_;
  std::string handle_;
};

}  // namespace

// Each request is a command, in which @ stands for the last receipt, cursor, id or etag; or a
// number of milliseconds to let pass.
void fuzz(std::string_view input) {
  Game game;
  std::vector<std::string_view> words;
  while (true) {
    Arena arena;
    const resp::Frame frame = resp::RequestParser().parse(input, input.size(), words, arena);
    if (frame.size == 0) return;
    input.remove_prefix(frame.size);
    if (!frame.complete() || words.empty()) continue;
    if (const auto time = read_unsigned(words[0])) {
      game.pass(static_cast<Millis>(*time % (50 * kDay)));
    } else {
      game.play(words, arena);
    }
  }
}

}  // namespace mayfly::testing
