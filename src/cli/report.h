#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

// How subcommands show the server's answers.
namespace mayfly::cli {

// A place in a JSON reply. Whatever is absent, null or of another type reads as empty.
class Json {
 public:
  explicit Json(std::string_view text) : text_(text) {}

  Json operator[](std::string_view name) const;
  std::vector<Json> elements() const;

  std::string_view raw() const { return text_; }
  // A string's characters, or the JSON of anything else.
  std::string text() const;

 private:
  std::string_view text_;
};

using Row = std::vector<std::string>;

// In aligned columns.
Expected<> print_table(const std::vector<Row>& rows);
// Fails if stdout does not take it.
Expected<> print_line(std::string_view line);

// Adds `part` to a list that `separator` divides.
void append_to_list(std::string& list, std::string_view separator, std::string_view part);

}  // namespace mayfly::cli
