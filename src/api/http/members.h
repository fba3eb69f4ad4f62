#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "api/http/request.h"
#include "base/arena.h"
#include "base/status.h"

namespace mayfly::http {

// The members of a JSON object, each as its own text. Names match in any letter case, and of two
// with one name the later counts.
class Members {
 public:
  // An empty `text` has no members. `what` names it in a message.
  static Expected<Members> of(std::string_view text, Arena& arena,
                              std::string_view what = "the body");

  // Empty if absent.
  std::string_view raw(std::string_view name) const;
  // Empty if absent or null.
  std::string_view given(std::string_view name) const;
  // Nothing if absent or null.
  Expected<std::optional<std::string_view>> string(std::string_view name) const;
  // Refuses a member that has none of these names.
  Expected<> allow_only(std::initializer_list<std::string_view> names) const;

  const std::vector<Field>& all() const { return fields_; }

 private:
  explicit Members(Arena& arena) : arena_(&arena) {}

  Arena* arena_;
  std::vector<Field> fields_;
};

}  // namespace mayfly::http
