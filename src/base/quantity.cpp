#include "base/quantity.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "base/text.h"

namespace mayfly {
namespace {

struct Unit {
  std::initializer_list<std::string_view> names;
  std::int64_t factor;
};

std::optional<std::int64_t> read_quantity(std::string_view text,
                                          std::initializer_list<Unit> units) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc{} || text[0] == '-') return std::nullopt;
  std::string_view given(end, text.end());
  if (given.starts_with(' ')) given.remove_prefix(1);
  const auto is_given = [&](std::string_view name) { return equals_ignoring_case(name, given); };
  for (const Unit& unit : units) {
    const double amount = number * static_cast<double>(unit.factor);
    if (std::ranges::any_of(unit.names, is_given) && amount < 0x1p62) return std::llround(amount);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> read_size(std::string_view text) {
  return read_quantity(text, {{{"", "B"}, 1},
                              {{"K", "KB", "KiB"}, 1LL << 10},
                              {{"M", "MB", "MiB"}, 1LL << 20},
                              {{"G", "GB", "GiB"}, 1LL << 30},
                              {{"T", "TB", "TiB"}, 1LL << 40}});
}

std::optional<Millis> read_duration(std::string_view text) {
  return read_quantity(text, {{{"ms"}, 1},
                              {{"", "s"}, kSecond},
                              {{"m", "min"}, kMinute},
                              {{"h"}, kHour},
                              {{"d"}, kDay},
                              {{"w"}, 7 * kDay}});
}

}  // namespace mayfly
