#include "observe/document.h"

#include <fmt/format.h>

#include <array>

namespace mayfly::observe {
namespace {

template <class Enum, std::size_t Count>
std::span<const std::string_view> names_by_number() {
  static const auto names = [] {
    std::array<std::string_view, Count> all;
    for (std::size_t i = 0; i < Count; ++i) all[i] = name_of(static_cast<Enum>(i));
    return all;
  }();
  return names;
}

}  // namespace

std::span<const std::string_view> Names<Status>::all() {
  return names_by_number<Status, kStatusCount>();
}

std::span<const std::string_view> Names<engine::Kind>::all() {
  return names_by_number<engine::Kind, 3>();
}

std::string DocumentReader::one_of(std::span<const std::string_view> names) {
  return fmt::format("one of {}", fmt::join(names, ", "));
}

void DocumentReader::members(std::string_view name, std::string_view text,
                             const std::function<void(std::string_view, std::string_view)>& visit) {
  const std::string_view problem = json::for_each_member(text, arena_, visit);
  if (!problem.empty()) fail(name, fmt::format("a JSON object: {}", problem));
}

void DocumentReader::fail(std::string_view name, std::string_view expected) {
  if (problem_.empty()) problem_ = fmt::format("{} must be {}", name, expected);
}

void DocumentReader::unknown_field(std::string_view name) {
  if (unknown_ == Unknown::Refuse && problem_.empty()) {
    problem_ = fmt::format("unknown field {}", quoted_for_message(name));
  }
}

}  // namespace mayfly::observe
