#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// All that the store asks of a file system, so that tests can fill it, cut its power and damage it.
namespace mayfly::store {

// What every function here throws, with a message for the operator that names the file. It ends a
// start or the process, and never reaches a request.
struct DiskError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Safe to call from several threads at once.
class File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;
  // The whole range must be inside the file.
  virtual void read(std::uint64_t offset, std::span<char> into) const = 0;
  // `head` and then `body`, in one system call.
  virtual void write(std::uint64_t offset, std::string_view head, std::string_view body) = 0;
  // Claims disk space for a range, lengthening the file with zeros. False if the disk is full.
  virtual bool reserve(std::uint64_t begin, std::uint64_t end) = 0;
  virtual void truncate(std::uint64_t size) = 0;
  virtual void sync() = 0;
};

class Directory {
 public:
  virtual ~Directory() = default;

  virtual std::string path_of(std::string_view name) const = 0;
  virtual std::vector<std::string> list() const = 0;
  virtual std::unique_ptr<File> open(const std::string& name) = 0;
  // Keeps the contents of a file that exists. Null when out of disk space or file descriptors.
  virtual std::unique_ptr<File> open_or_create(const std::string& name) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  // Makes the names durable.
  virtual void sync() = 0;
};

// Creates the directory if it is missing, and locks out other servers while the result lives.
std::unique_ptr<Directory> lock_directory(const std::string& path);

}  // namespace mayfly::store
