#include <algorithm>
#include <optional>
#include <variant>

#include "router/history.h"

namespace mayfly::testing {
namespace {

// Alternatives compare in the order of a sorted map: numbers, strings, none.
using SortKey = std::variant<double, std::string, std::monostate>;
using Position = std::pair<SortKey, std::string>;
const SortKey kNone = std::monostate{};

std::string text_of(const SortKey& key, const char* none = "nil") {
  if (key.index() == 0) return fmt::format("{}", std::get<0>(key));
  return key.index() == 1 ? '"' + std::get<1>(key) + '"' : none;
}

// A map as plainly as it can be written. Each step tells the history a command and its reply.
class MapModel {
 public:
  MapModel(History& history, bool sorted, bool sharded, int keys)
      : h_(history), sorted_(sorted), sharded_(sharded), keys_(keys) {}

  void step() {
    std::erase_if(items_, [&](auto& entry) { return entry.second.deadline <= h_.now(); });
    const std::string key = any_key();
    const int action = h_.below(sorted_ ? 22 : 15);
    if (action < 7) return set(key);
    if (action < 9) return get(key);
    if (action == 9) return compare_set(key);
    if (action == 10) return remove_or_touch(key, h_.one_in(2));
    if (action == 11) return increment(key);
    if (action == 12) return size_or_clear();
    if (!sorted_) return h_.one_in(20) ? list() : get(key);
    if (action < 16) return range();
    if (action < 20) return by_rank(key);
    multi_compare_set();
  }

 private:
  struct Item {
    int value;
    SortKey sort_key;
    std::string etag;
    Millis deadline;
  };

  std::string command(const char* name, const std::string& rest) const {
    return fmt::format("{}.{} m {}", sorted_ ? "SM" : "HM", name, rest);
  }
  std::string any_key() {
    const int n = h_.below(keys_);
    return (n % 3 == 0   ? "a-long-prefix-that-keys-share/"
            : n % 3 == 1 ? "k"
                         : "\xc3\xa9") +
           std::to_string(n);
  }
  SortKey any_sort_key() {
    if (!sorted_ || h_.one_in(6)) return kNone;
    if (h_.one_in(4))
      return std::string(static_cast<std::size_t>(h_.below(12)), h_.one_in(2) ? 'a' : 'b');
    return (h_.below(40) - 20) / 2.0;
  }
  static std::string sort_key_option(const SortKey& key) {
    return key == kNone ? "" : " SORTKEY " + text_of(key);
  }
  Item* find(const std::string& key) {
    const auto found = items_.find(key);
    return found == items_.end() ? nullptr : &found->second;
  }
  std::string put(const std::string& key, int value, SortKey sort_key, Millis deadline) {
    return (items_[key] = {value, std::move(sort_key), h_.fresh_name(), deadline}).etag;
  }
  Millis kept_deadline(const std::string& key) {
    return find(key) != nullptr ? find(key)->deadline : h_.now() + engine::kMaxTtl;
  }
  Millis any_ttl() { return h_.duration(keys_ * 200); }
  static std::string whole(const Item* item) {
    if (item == nullptr) return "nil";
    return fmt::format("[{},{},{},{}]", item->value, text_of(item->sort_key), item->etag,
                       item->deadline);
  }

  // An etag to send for this key, and whether it is the right one.
  std::pair<std::string, bool> any_etag(const std::string& key) {
    const Item* item = find(key);
    if (h_.one_in(5)) return {"0", item == nullptr};
    if (item == nullptr || h_.one_in(5)) return {stale_etag_, false};
    h_.expect(command("ITEM", key), whole(item));
    return {h_.bound(item->etag), true};
  }

  void set(const std::string& key) {
    const Item* old = find(key);
    const int value = h_.below(1000);
    const Millis ttl = any_ttl();
    const SortKey sort_key = any_sort_key();
    std::string rest =
        fmt::format("{} {} TTL {}{}", key, value, History::seconds(ttl), sort_key_option(sort_key));
    if (sort_key != kNone && h_.one_in(4)) {
      const bool higher = h_.one_in(2);
      rest += higher ? " IF HIGHER" : " IF LOWER";
      if (old != nullptr && !(higher ? sort_key > old->sort_key : sort_key < old->sort_key)) {
        return h_.expect(command("SET", rest), "nil");
      }
    }
    h_.expect(command("SET", rest), old != nullptr ? "1" : "0");
    put(key, value, sort_key, h_.now() + ttl);
  }

  void get(const std::string& key) {
    const Item* item = find(key);
    if (item == nullptr || h_.one_in(2)) return h_.expect(command("ITEM", key), whole(item));
    const std::string value = std::to_string(item->value);
    h_.expect(command("GET", key), sorted_ ? list_of({value, text_of(item->sort_key)}) : value);
  }

  void compare_set(const std::string& key) {
    const auto [etag, matches] = any_etag(key);
    const bool keep = h_.one_in(3);
    const Millis ttl = any_ttl();
    const SortKey sort_key = any_sort_key();
    const std::string line =
        command("CAS", fmt::format("{} {} 5 {}{}", key, etag,
                                   keep ? "KEEPTTL" : "TTL " + History::seconds(ttl),
                                   sort_key_option(sort_key)));
    if (!matches) return h_.expect(line, list_of({"0", whole(find(key))}));
    if (etag != "0") stale_etag_ = etag;
    h_.expect(line,
              list_of({"1", put(key, 5, sort_key, keep ? kept_deadline(key) : h_.now() + ttl)}));
  }

  void remove_or_touch(const std::string& key, bool remove) {
    const Millis ttl = remove ? 0 : any_ttl();
    std::string line =
        remove ? command("DEL", key) : command("TOUCH", key + " " + History::seconds(ttl));
    Item* item = find(key);
    if (h_.one_in(3)) {
      const auto [etag, matches] = any_etag(key);
      line += " ETAG " + etag;
      if (item != nullptr && !matches) return h_.expect(line, "-DataUpdateConflict");
    }
    h_.expect(line, item != nullptr ? "1" : "0");
    if (item != nullptr) item->deadline = h_.now() + ttl;
  }

  void increment(const std::string& key) {
    const Item* old = find(key);
    const int delta = h_.below(20) - 10;
    const Millis ttl = old == nullptr || h_.one_in(2) ? any_ttl() : -1;
    const std::string option = ttl < 0 ? "" : " TTL " + History::seconds(ttl);
    const Millis deadline = ttl < 0 ? kept_deadline(key) : h_.now() + ttl;
    if (!sorted_) {
      const int sum = (old != nullptr ? old->value : 0) + delta;
      const bool within = sum >= -5 && sum <= 900;
      h_.expect(command("INCR", fmt::format("{} {} MIN -5 MAX 900{}", key, delta, option)),
                within ? std::to_string(sum) : "nil");
      if (within) put(key, sum, kNone, deadline);
      return;
    }
    const std::string line = command("INCR", fmt::format("{} {} 8{}", key, delta, option));
    if (old != nullptr && old->sort_key.index() == 1) return h_.expect(line, "-InvalidRequest");
    const double sum =
        (old != nullptr && old->sort_key != kNone ? std::get<0>(old->sort_key) : 0) + delta;
    h_.expect(line, text_of(sum));
    put(key, 8, sum, deadline);
  }

  void size_or_clear() {
    const std::string size = std::to_string(items_.size());
    if (!h_.one_in(keys_ / 2)) return h_.expect(command("SIZE", ""), size);
    h_.one_in(2) ? h_.expect(command("CLEAR", ""), size) : h_.expect("MS.FLUSH", "OK");
    items_.clear();
  }

  void list() {
    const std::size_t count = 1 + static_cast<std::size_t>(h_.below(30));
    std::multimap<std::string, int> listed;
    for (std::string cursor; cursor != " CURSOR nil";) {
      auto tokens = History::tokens_of(h_.ask(command("LIST", std::to_string(count) + cursor)));
      std::erase_if(tokens,
                    [](auto& token) { return token == "[" || token == "]" || token == ","; });
      ASSERT_EQ(tokens.size() % 2, 1U);
      ASSERT_TRUE(tokens[0] == "nil" ? tokens.size() / 2 <= count : tokens.size() / 2 == count);
      ASSERT_TRUE(tokens.size() > 1 || items_.empty());
      cursor = " CURSOR " + tokens[0];
      for (std::size_t i = 1; i < tokens.size(); i += 2)
        listed.emplace(tokens[i], std::stoi(tokens[i + 1]));
    }
    std::multimap<std::string, int> expected;
    for (const auto& [key, item] : items_) expected.emplace(key, item.value);
    EXPECT_EQ(listed, expected);
  }

  std::vector<Position> in_order(bool descending) const {
    std::vector<Position> order;
    order.reserve(items_.size());
    for (const auto& [key, item] : items_) order.emplace_back(item.sort_key, key);
    std::sort(order.begin(), order.end());
    if (descending) std::reverse(order.begin(), order.end());
    return order;
  }

  std::string rows(const std::vector<Position>& order, int from, int to, bool etags = false) {
    std::vector<std::string> rows;
    for (int i = std::max(from, 0); i < std::min<int>(to, static_cast<int>(order.size())); ++i) {
      const auto& [sort_key, key] = order[static_cast<std::size_t>(i)];
      const Item& item = items_[key];
      rows.push_back(fmt::format("[{},{},{}{}]", key, item.value, text_of(sort_key),
                                 etags ? "," + item.etag : ""));
    }
    return list_of(rows);
  }

  void range() {
    const bool descending = h_.one_in(2);
    std::vector<Position> order = in_order(descending);
    std::string bounds;
    for (const bool lower : {true, false}) {
      if (h_.one_in(3)) continue;
      const SortKey sort_key = any_sort_key();
      const std::string key = sort_key == kNone || h_.one_in(2) ? any_key() : "";
      bounds += fmt::format(R"( {} {{"sortKey":{},"key":{}}})", lower ? "GT" : "LT",
                            text_of(sort_key, "null"), key.empty() ? "null" : '"' + key + '"');
      std::erase_if(order, [&](const Position& at) {
        if (key.empty()) return lower ? at.first <= sort_key : at.first >= sort_key;
        return lower ? at <= Position(sort_key, key) : at >= Position(sort_key, key);
      });
    }
    if (h_.one_in(3)) return h_.expect(command("COUNT", bounds), std::to_string(order.size()));
    const int count = 1 + h_.below(h_.one_in(10) ? 200 : 8);
    const bool etags = h_.one_in(4);
    h_.expect(command("RANGE", fmt::format("{} {}{}{}", descending ? "DESC" : "asc", count, bounds,
                                           etags ? " WITHETAGS" : "")),
              rows(order, 0, count, etags));
  }

  void by_rank(const std::string& key) {
    const bool descending = h_.one_in(2);
    const std::string direction = descending ? "DESC" : "ASC";
    const std::vector<Position> order = in_order(descending);
    const int count = h_.below(6);
    if (h_.one_in(3)) {
      const int skip = h_.below(static_cast<int>(order.size()) + 3);
      return h_.expect(command("SLICE", fmt::format("{} {} {}", direction, skip + 1, count + 1)),
                       rows(order, skip, skip + count + 1));
    }
    const bool present = find(key) != nullptr;
    const int at =
        static_cast<int>(std::ranges::find(order, key, &Position::second) - order.begin());
    if (h_.one_in(2))
      return h_.expect(command("RANK", key + " " + direction),
                       present ? std::to_string(at + 1) : "nil");
    const int before = h_.below(6);
    h_.expect(command("AROUND", fmt::format("{} {} {} {}", key, direction, before, count)),
              present ? list_of({std::to_string(std::max(at - before, 0) + 1),
                                 rows(order, at - before, at + count + 1)})
                      : "nil");
  }

  void multi_compare_set() {
    const Millis ttl = any_ttl();
    std::map<std::string, std::optional<SortKey>> steps;
    std::string line = command("MCAS", "TTL " + History::seconds(ttl));
    bool all_match = true;
    for (const std::string& key : std::set{any_key(), any_key()}) {
      const auto [etag, matches] =
          find(key) == nullptr ? std::pair<std::string, bool>("0", true) : any_etag(key);
      all_match = all_match && matches;
      const auto& step = steps[key] = h_.one_in(3) ? std::nullopt : std::optional(any_sort_key());
      line += step ? fmt::format(" SET {} {} 9 {}", key, etag, text_of(*step, "null"))
                   : fmt::format(" DEL {} {}", key, etag);
    }
    h_.expect(line, sharded_ ? "-InvalidRequest" : all_match ? "1" : "0");
    if (sharded_ || !all_match) return;
    for (const auto& [key, step] : steps)
      put(key, 9, step.value_or(kNone), h_.now() + (step ? ttl : 0));
  }

  History& h_;
  bool sorted_;
  bool sharded_;
  int keys_;
  std::map<std::string, Item> items_;
  std::string stale_etag_ = "1";
};

class MapHistory : public ::testing::TestWithParam<Answering> {
 protected:
  static void play(bool sorted, int shards) {
    for (const int keys : {6, 60, 300}) {
      SCOPED_TRACE(fmt::format("{} keys, {} shards", keys, shards));
      History history(GetParam(), keys + shards);
      if (shards > 1) history.expect(fmt::format("MS.SHARD SM m {}", shards), "OK");
      MapModel model(history, sorted, shards > 1, keys);
      for (int step = 0; step < 1500 && !HasFailure(); ++step) {
        model.step();
        history.maybe_pass_time();
      }
      history.flush();
    }
  }
};

TEST_P(MapHistory, HashMapAgreesWithTheModel) { play(false, 1); }
TEST_P(MapHistory, SortedMapAgreesWithTheModel) { play(true, 1); }
TEST_P(MapHistory, ShardedSortedMapAgreesWithTheSameModel) {
  play(true, 3);
  play(true, 16);
}

MAYFLY_THROUGH_BOTH_BACKENDS(MapHistory);

}  // namespace
}  // namespace mayfly::testing
