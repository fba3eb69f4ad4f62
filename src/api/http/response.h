#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

namespace mayfly::http {

inline constexpr std::string_view kJson = "application/json";

struct Response {
  // `name` is in lower case. Control characters are left out of `value`, so that it stays one
  // header.
  void add_header(std::string_view name, std::string_view value);

  int code = 200;
  std::string_view content_type = kJson;  // static text; not sent with an empty body
  std::string headers;                    // whole lines
  Buffer body;
};

}  // namespace mayfly::http
