#include "server/admin_key.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "base/json.h"
#include "policy/key.h"
#include "server/small_file.h"

namespace mayfly::server {
namespace {

// Opens `path`, writes `bytes` if there are any, and syncs it.
bool write_synced(const std::string& path, int flags, std::string_view bytes) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (file < 0) return false;
  const bool written =
      bytes.empty() || write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  const bool synced = written && fsync(file) == 0;
  close(file);
  return synced;
}

}  // namespace

Expected<std::string> read_key_file(const std::string& path) {
  return read_small_file(path).map(
      [](const std::string& text) { return std::string(json::trim(text)); });
}

Expected<> write_key_file(const std::string& path, const std::string& secret) {
  const std::string draft = path + ".new";
  unlink(draft.c_str());
  if (write_synced(draft, O_WRONLY | O_CREAT | O_EXCL, secret + "\n") &&
      rename(draft.c_str(), path.c_str()) == 0 &&
      write_synced(std::filesystem::absolute(path).parent_path(), O_RDONLY, {})) {
    return {};
  }
  return invalid("cannot write " + path + ": " + std::system_category().message(errno));
}

Expected<std::string> read_or_make_admin_key(const std::string& path) {
  if (access(path.c_str(), F_OK) == 0) {
    return read_key_file(path).and_then([&](const std::string& secret) {
      return policy::check_admin_key(secret, path).map([&] { return secret; });
    });
  }
  std::string secret = policy::make_secret();
  return write_key_file(path, secret).map([&] {
    spdlog::info("made an admin key, and wrote it to {}", path);
    return secret;
  });
}

}  // namespace mayfly::server
