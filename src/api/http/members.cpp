#include "api/http/members.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace mayfly::http {

Expected<Members> Members::of(std::string_view text, Arena& arena, std::string_view what) {
  constexpr std::size_t kMost = 256;
  Members members(arena);
  if (json::trim(text).empty()) return members;
  members.fields_.reserve(8);
  const std::string_view problem =
      json::for_each_member(text, arena, [&members](std::string_view name, std::string_view value) {
        if (members.fields_.size() <= kMost) members.fields_.push_back({name, value});
      });
  if (!problem.empty()) return invalid(fmt::format("{} must be a JSON object: {}", what, problem));
  if (members.fields_.size() > kMost) {
    return invalid(fmt::format("{} is over the limit of {} members", what, kMost));
  }
  return members;
}

std::string_view Members::raw(std::string_view name) const {
  for (auto field = fields_.rbegin(); field != fields_.rend(); ++field) {
    if (field->is_named(name)) return field->value;
  }
  return {};
}

std::string_view Members::given(std::string_view name) const {
  const std::string_view value = raw(name);
  return value == "null" ? std::string_view{} : value;
}

Expected<std::optional<std::string_view>> Members::string(std::string_view name) const {
  const std::string_view value = given(name);
  if (value.empty()) return std::nullopt;
  const auto text = json::read_string(value, *arena_);
  if (!text) return invalid(fmt::format("{} must be a string", name));
  return text;
}

Expected<> Members::allow_only(std::initializer_list<std::string_view> names) const {
  for (const Field& field : fields_) {
    const auto same = [&](std::string_view name) { return field.is_named(name); };
    if (std::ranges::any_of(names, same)) continue;
    return invalid(fmt::format("unknown member {}; the members are {}",
                               quoted_for_message(field.name), fmt::join(names, ", ")));
  }
  return {};
}

}  // namespace mayfly::http
