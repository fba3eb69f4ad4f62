#include "api/http/response.h"

namespace mayfly::http {

void Response::add_header(std::string_view name, std::string_view value) {
  headers.append(name).append(": ");
  for (const char c : value) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '\x7f') headers += c;
  }
  headers += "\r\n";
}

}  // namespace mayfly::http
