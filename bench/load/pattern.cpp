#include "pattern.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <stdexcept>

#include "base/json.h"
#include "base/text.h"

namespace mayfly::bench {
namespace {

constexpr std::uint64_t kLowestScore = 100'000'000;
constexpr std::uint64_t kScores = 899'999'999;
constexpr std::uint64_t kItemsAboveFrom = 400;

// In the order of Pattern::Slot.
constexpr std::array<std::string_view, 10> kSlotNames = {
    "item", "third", "next", "value", "score", "from", "digit", "serial", "deadline", "left"};

void append(Buffer& out, std::uint64_t number) {
  json::append_integer(out, static_cast<std::int64_t>(number));
}

void append_padded(Buffer& out, std::uint64_t number) {
  for (std::uint64_t power = 1'000'000; power > std::max<std::uint64_t>(number, 1); power /= 10) {
    out.append('0');
  }
  append(out, number);
}

double seconds_until(std::int64_t deadline) {
  using namespace std::chrono;
  const auto now = duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
  if (deadline <= now) throw std::runtime_error("the deadline came before all items were written");
  return static_cast<double>(deadline - now) / 1000;
}

}  // namespace

// The serial starts from a clock that ticks faster than any job counts.
Chooser::Chooser(const Data& data)
    : data_(data),
      serial_(static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch() /
                                         std::chrono::nanoseconds(20))),
      random_(serial_) {}

std::uint64_t Chooser::next_item() {
  if (data_.order == Data::Order::InTurn) return data_.first_item + turn_++ % data_.items;
  if (data_.order == Data::Order::Uniform) return data_.first_item + below(data_.items);
  // Zipf's law: each tenfold range of ranks is as likely as the next.
  const double exponent = std::uniform_real_distribution<>()(random_);
  const auto rank = static_cast<std::uint64_t>(std::pow(data_.items, exponent));
  return data_.first_item + rank - 1;
}

Pattern::Pattern(std::string_view text) : is_path_(text.starts_with("<@")) {
  if (is_path_) {
    for (text.remove_prefix(2); text.size() > 1;) {
      const std::size_t end = text.find_first_of(".>");
      const auto index = read_unsigned(text.substr(0, end));
      path_.push_back(index ? static_cast<int>(*index) : kEveryElement);
      text.remove_prefix(end + 1);
    }
    return;
  }
  for (std::size_t open = 0; (open = text.find('<')) != text.npos;) {
    const std::size_t close = text.find('>', open);
    const auto* name = std::ranges::find(kSlotNames, text.substr(open + 1, close - open - 1));
    if (name == kSlotNames.end()) throw std::runtime_error("unknown slot in " + std::string(text));
    parts_.push_back(
        {std::string(text.substr(0, open)), static_cast<Slot>(name - kSlotNames.begin())});
    text.remove_prefix(close + 1);
  }
  tail_ = text;
}

std::string_view Pattern::fill(Chooser& chooser, std::uint64_t& item, Buffer& scratch) const {
  if (parts_.empty()) return tail_;
  const Data& data = chooser.data();
  scratch.clear();
  for (const auto& [before, slot] : parts_) {
    scratch.append(before);
    switch (slot) {
      case Slot::Item:
        append_padded(scratch, item);
        break;
      case Slot::Third:
        append_padded(scratch, item / 3);
        break;
      case Slot::Next:
        item = chooser.next_item();
        break;
      case Slot::Value:
        scratch.append(data.value);
        break;
      case Slot::Score:
        append(scratch, kLowestScore + 1 + chooser.below(kScores));
        break;
      case Slot::From: {
        const std::uint64_t spare = data.items - std::min(data.items, kItemsAboveFrom);
        append(scratch, kLowestScore + chooser.below(1 + kScores * spare / data.items));
        break;
      }
      case Slot::Digit:
        append(scratch, chooser.below(10));
        break;
      case Slot::Serial:
        append(scratch, chooser.next_serial());
        break;
      case Slot::Deadline:
        json::append_integer(scratch, data.deadline);
        break;
      case Slot::Left:
        json::append_number(scratch, seconds_until(data.deadline));
        break;
    }
  }
  scratch.append(tail_);
  return scratch.view();
}

}  // namespace mayfly::bench
