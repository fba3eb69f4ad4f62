#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace mayfly::http {

inline constexpr std::size_t kMaxHeadBytes = 16 << 10;
inline constexpr std::size_t kMaxBodyBytes = 8 << 20;  // after decompression

// HEAD is served by the route for GET.
enum class Method : std::uint8_t { Get, Post, Put, Patch, Delete, Other };

std::string_view name_of(Method method);

struct Field {
  // In any letter case.
  bool is_named(std::string_view wanted) const {
    return name.size() == wanted.size() && (name == wanted || equals_ignoring_case(name, wanted));
  }

  std::string_view name;
  std::string_view value;
};

// Everything here is borrowed until the handler ends. Decoded text can hold any bytes, so check it
// before it goes into JSON.
struct Request {
  // In any letter case. Empty if absent.
  std::string_view header(std::string_view name) const;
  // What `{name}` in the route's pattern matched, decoded.
  std::string_view parameter(std::string_view name) const;
  // Decoded. The name may be in any letter case.
  std::optional<std::string_view> query(std::string_view name) const;

  Method method = Method::Other;
  std::string_view path;  // still percent-encoded
  std::string_view body;  // decompressed
  std::vector<Field> headers;
  std::vector<Field> parameters;
  std::vector<Field> queries;
};

}  // namespace mayfly::http
