#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "store/directory.h"

namespace mayfly::testing {

// One directory in memory, which keeps apart what has been synced and what has not.
class FakeDisk {
 public:
  // It must not outlive the disk.
  std::unique_ptr<store::Directory> directory();

  // What is there after `kill -9`: everything, and no more of it synced than before.
  std::unique_ptr<FakeDisk> after_kill() const;
  // Each sector and each file's length has any value that it has had since the file's last sync,
  // and any of the unsynced changes to names have happened.
  std::unique_ptr<FakeDisk> after_power_cut(std::mt19937_64& random) const;

  std::map<std::string, std::uint64_t> sizes() const;
  std::uint64_t used() const;
  std::string contents(const std::string& name) const;
  void overwrite(const std::string& name, std::uint64_t offset, std::string_view bytes);
  void flip_bit(const std::string& name, std::uint64_t offset);

  std::uint64_t capacity = std::numeric_limits<std::uint64_t>::max();
  // Called before each change, with its name (write, reserve, truncate, sync, create, rename or
  // remove) and the file's. It may throw a DiskError.
  std::function<void(std::string_view action, const std::string& name)> before;

 private:
  class FakeFile;
  class FakeDirectory;

  // The first is the synced one and the last the current one. Null is zeros.
  using Versions = std::vector<std::shared_ptr<const std::string>>;
  struct Inode {
    void read(std::uint64_t offset, std::span<char> into) const;
    void write(std::uint64_t offset, std::string_view bytes);

    std::map<std::uint64_t, Versions> sectors;
    std::vector<std::uint64_t> sizes{0};
  };
  using Names = std::map<std::string, int>;
  // Creating has no `from`, and removing no `to`.
  struct NameChange {
    void apply_to(Names& names) const;

    std::string from;
    std::string to;
    int inode = 0;
  };
  struct Image {
    std::map<int, Inode> inodes;
    Names names;
    Names synced_names;
    std::vector<NameChange> unsynced;
    int next_inode = 0;
  };

  void announce(std::string_view action, const std::string& name) const;
  void change_name(const NameChange& change);

  mutable std::recursive_mutex mutex_;
  Image image_;
};

}  // namespace mayfly::testing
