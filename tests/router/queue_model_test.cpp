#include <algorithm>

#include "router/history.h"

namespace mayfly::testing {
namespace {

// A queue as one sorted vector.
class QueueModel {
 public:
  QueueModel(History& history, Millis longest_ttl) : h_(history), longest_ttl_(longest_ttl) {}

  void step() {
    std::erase_if(items_, [&](const Item& item) { return item.deadline <= h_.now(); });
    for (Item& item : items_) {
      if (!item.receipt.empty() && reads_[item.receipt].until <= h_.now()) item.receipt.clear();
    }
    const int action = h_.below(16);
    if (action < 7) return add();
    if (action < 10) return read();
    if (action < 13) return use_receipt();
    if (action == 13) return cancel();
    size_or_clear();
  }

 private:
  struct Item {
    std::string id;
    int value;
    int priority;
    Millis deadline;
    int deliveries = 0;
    std::string receipt;
  };
  struct Read {
    Millis until = 0;
    std::ptrdiff_t held = 0;  // taken, and neither removed nor released by this receipt
  };

  std::string any_id() { return "id" + std::to_string(h_.below(60)); }
  auto with_id(const std::string& id) { return std::ranges::find(items_, id, &Item::id); }

  void add() {
    const bool named = h_.one_in(2);
    const Millis ttl = h_.duration(longest_ttl_);
    const Item item{named ? any_id() : h_.fresh_name(), h_.below(1000), h_.below(4) - 1,
                    h_.now() + ttl};
    const std::string line =
        fmt::format("Q.ADD q {} TTL {}{}{}", item.value, History::seconds(ttl),
                    item.priority == 0 ? "" : fmt::format(" PRIORITY {}", item.priority),
                    named ? " ID " + item.id : "");
    if (with_id(item.id) != items_.end()) return h_.expect(line, "nil");
    h_.expect(line, item.id);
    items_.insert(
        std::ranges::find_if(items_, [&](auto& other) { return other.priority < item.priority; }),
        item);
  }

  void read() {
    const std::size_t count = 1 + static_cast<std::size_t>(h_.below(5));
    std::vector<Item*> taken;
    for (Item& item : items_) {
      if (item.receipt.empty() && taken.size() < count) taken.push_back(&item);
    }
    const auto rows = [&] {
      std::vector<std::string> all;
      all.reserve(taken.size());
      for (const Item* item : taken) {
        all.push_back(
            fmt::format("[{},{},{},{}]", item->id, item->value, item->priority, item->deliveries));
      }
      return list_of(all);
    };
    if (h_.one_in(4)) return h_.expect(fmt::format("Q.PEEK q {}", count), rows());

    const bool all = h_.one_in(3);
    const Millis hide = h_.duration(4 * kSecond);
    const std::string line =
        fmt::format("Q.READ q {} HIDE {}{}", count, History::seconds(hide), all ? " ALL" : "");
    if (taken.size() < (all ? count : 1)) return h_.expect(line, "nil");
    const std::string receipt = receipts_.emplace_back(h_.fresh_name());
    reads_[receipt] = {h_.now() + hide, std::ssize(taken)};
    for (Item* item : taken) {
      item->receipt = receipt;
      ++item->deliveries;
    }
    h_.expect(line, list_of({receipt, rows()}));
  }

  void use_receipt() {
    if (receipts_.empty()) return h_.expect("Q.REMOVE q unknown", "0");
    const int back = h_.below(std::min(static_cast<int>(receipts_.size()), 6));
    const std::string receipt = *(receipts_.rbegin() + back);
    const std::string arguments = " q " + h_.bound(receipt);
    Read& read = reads_[receipt];
    const auto held = std::ranges::count(items_, receipt, &Item::receipt);

    if (h_.one_in(4)) {
      const Millis hide = h_.duration(4 * kSecond);
      if (held > 0) read.until = h_.now() + hide;
      return h_.expect("Q.EXTEND" + arguments + " " + History::seconds(hide), std::to_string(held));
    }
    const bool remove = !h_.one_in(3);
    std::string option;
    std::string only;
    if (remove && h_.one_in(3)) {
      option = " ALL";
      if (held != read.held) return h_.expect("Q.REMOVE" + arguments + option, "0");
    } else if (held > 0 && h_.one_in(3)) {
      only = std::ranges::find(items_, receipt, &Item::receipt)->id;
      const std::string id = only[0] == '$' ? h_.bound(only) : only;
      option = fmt::format(" IDS {} absent {}", id, id);
    }
    int changed = 0;
    for (Item& item : items_) {
      if (item.receipt != receipt || (!only.empty() && item.id != only)) continue;
      ++changed;
      item.receipt.clear();
      if (remove) item.deadline = 0;
    }
    read.held -= changed;
    h_.expect((remove ? "Q.REMOVE" : "Q.RELEASE") + arguments + option, std::to_string(changed));
  }

  void cancel() {
    const std::string id = any_id();
    h_.expect("Q.CANCEL q " + id, with_id(id) != items_.end() ? "1" : "0");
    std::erase_if(items_, [&](const Item& item) { return item.id == id; });
  }

  void size_or_clear() {
    h_.expect("Q.SIZE q VISIBLE", std::to_string(std::ranges::count(items_, "", &Item::receipt)));
    const bool clear = h_.one_in(80);
    h_.expect(clear ? "Q.CLEAR q" : "Q.SIZE q", std::to_string(items_.size()));
    if (clear) items_.clear();
  }

  History& h_;
  Millis longest_ttl_;
  std::vector<Item> items_;
  std::vector<std::string> receipts_;
  std::map<std::string, Read> reads_;
};

using QueueHistory = ::testing::TestWithParam<Answering>;

TEST_P(QueueHistory, AgreesWithTheModel) {
  for (const int longest_ttl : {2, 10, 120}) {
    SCOPED_TRACE(longest_ttl);
    History history(GetParam(), longest_ttl);
    QueueModel model(history, longest_ttl * kSecond);
    for (int step = 0; step < 3000 && !HasFailure(); ++step) {
      model.step();
      history.maybe_pass_time();
    }
    history.flush();
  }
}

MAYFLY_THROUGH_BOTH_BACKENDS(QueueHistory);

}  // namespace
}  // namespace mayfly::testing
