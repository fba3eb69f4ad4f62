#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace mayfly::bench {

// What a job's slots are filled from.
struct Data {
  enum class Order : std::uint8_t { Uniform, InTurn, Skewed };

  std::uint64_t items = 1;
  std::uint64_t first_item = 0;
  Order order = Order::Uniform;
  std::string value;
  std::int64_t deadline = 0;  // Unix ms
};

// Picks items and random figures.
class Chooser {
 public:
  explicit Chooser(const Data& data);

  const Data& data() const { return data_; }
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::uint64_t next_item();
  std::uint64_t next_serial() { return ++serial_; }

 private:
  const Data& data_;
  std::uint64_t serial_;
  std::uint64_t turn_ = 0;
  std::mt19937_64 random_;
};

// One word of a request, with slots:
//
//   <item>      the operation's item, as seven digits or more
//   <third>     a third of that: one name for three items
//   <next>      nothing, but the operation moves on to another item
//   <value>     the job's value
//   <score>     a random sort key of nine digits
//   <from>      a random sort key that about 400 items or more are above
//   <digit>     0 to 9
//   <serial>    higher each time, also from one job to the next
//   <deadline>  the job's deadline; <left> is the seconds until then
//   <@1.*.0>    as a whole word: the texts at this path in the last step's last reply, a word each
class Pattern {
 public:
  static constexpr int kEveryElement = -1;

  explicit Pattern(std::string_view text);

  bool is_path() const { return is_path_; }
  const std::vector<int>& path() const { return path_; }

  // `scratch` holds the result unless it is a constant.
  std::string_view fill(Chooser& chooser, std::uint64_t& item, Buffer& scratch) const;

 private:
  enum class Slot : std::uint8_t {
    Item,
    Third,
    Next,
    Value,
    Score,
    From,
    Digit,
    Serial,
    Deadline,
    Left,
  };
  struct Part {
    std::string before;
    Slot slot;
  };

  std::vector<Part> parts_;
  std::string tail_;
  bool is_path_ = false;
  std::vector<int> path_;
};

}  // namespace mayfly::bench
