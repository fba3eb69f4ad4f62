#include "server/small_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/text.h"
#include "base/utf8.h"

namespace mayfly::server {

Expected<std::string> read_small_file(const std::string& path) {
  constexpr std::streamsize kMostBytes = 1 << 20;
  std::string text(kMostBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  if (file.read(text.data(), kMostBytes + 1)) return invalid(path + " is larger than 1 MiB");
  if (!file.eof()) {
    return invalid("cannot read " + path + ": " + std::system_category().message(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (!is_utf8(text) || text.find('\0') != std::string::npos) {
    return invalid(path + " is in another encoding, such as UTF-16: save it as UTF-8");
  }
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

}  // namespace mayfly::server
