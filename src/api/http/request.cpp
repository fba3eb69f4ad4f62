#include "api/http/request.h"

#include <array>

namespace mayfly::http {
namespace {

std::optional<std::string_view> find(const std::vector<Field>& fields, std::string_view name) {
  for (const Field& field : fields) {
    if (field.is_named(name)) return field.value;
  }
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Method method) {
  constexpr std::array<std::string_view, 6> kNames = {"GET", "POST", "PUT", "PATCH", "DELETE", ""};
  return kNames[static_cast<std::size_t>(method)];
}

std::string_view Request::header(std::string_view name) const {
  return find(headers, name).value_or("");
}

std::string_view Request::parameter(std::string_view name) const {
  return find(parameters, name).value_or("");
}

std::optional<std::string_view> Request::query(std::string_view name) const {
  return find(queries, name);
}

}  // namespace mayfly::http
