#include "cli/report.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/json.h"
#include "base/text.h"

namespace mayfly::cli {

Json Json::operator[](std::string_view name) const {
  Arena arena;
  std::string_view found;
  json::for_each_member(text_, arena, [&](std::string_view member, std::string_view value) {
    if (member == name) found = value;
  });
  return Json(found);
}

std::vector<Json> Json::elements() const {
  std::vector<Json> all;
  json::for_each_element(text_, [&all](std::string_view element) { all.emplace_back(element); });
  return all;
}

std::string Json::text() const {
  Arena arena;
  return text_ == "null" ? "" : std::string(json::read_string(text_, arena).value_or(text_));
}

Expected<> print_table(const std::vector<Row>& rows) {
  const auto width_of = [](const std::string& cell) { return count_characters(cell).value_or(0); };
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.append(row[column]).append(widths[column] - width_of(row[column]) + 2, ' ');
    }
    append_to_list(table, "\n", json::trim(line));
  }
  return print_line(table);
}

Expected<> print_line(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
  return failure(Status::InternalError,
                 std::string("cannot write the output: ") + std::strerror(errno));
}

void append_to_list(std::string& list, std::string_view separator, std::string_view part) {
  list.append(list.empty() ? "" : separator).append(part);
}

}  // namespace mayfly::cli
