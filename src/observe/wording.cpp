#include "observe/wording.h"

#include <fmt/format.h>

#include "base/text.h"

namespace mayfly::observe {

std::string count_text(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string bytes_text(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; size >= 1024; ++prefix) size /= 1024;
  return fmt::format("{:.1f} {}B", size, *prefix);
}

std::string share_text(std::int64_t part, std::int64_t whole) {
  return fmt::format("{}%", part * 100 / whole);
}

std::string describe(const Structure& structure) {
  constexpr const char* kKinds[] = {"hash map ", "sorted map ", "queue "};
  return kKinds[static_cast<std::size_t>(structure.kind)] + quoted_for_message(structure.name);
}

}  // namespace mayfly::observe
