#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace mayfly {

// Bytes written at the back and consumed at the front. Unlike std::string it hands out
// uninitialised room, so a codec or recv() writes in place after one capacity check.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  std::string_view view() const { return {begin_, size()}; }
  std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  bool empty() const { return begin_ == end_; }
  std::size_t capacity() const { return static_cast<std::size_t>(limit_ - storage_.get()); }

  // Room for `bytes` more. May move the contents. Follow with commit().
  char* prepare(std::size_t bytes) {
    if (static_cast<std::size_t>(limit_ - end_) <= bytes) grow(bytes);
    return end_;
  }
  // `end` is one past the last byte written into the prepared room.
  void commit(char* end) { end_ = end; }

  void append(std::string_view bytes) { commit(put(prepare(bytes.size()), bytes)); }
  void append(char byte) {
    *prepare(1) = byte;
    ++end_;
  }

  void consume(std::size_t bytes) {
    begin_ += bytes;
    if (empty()) clear();
  }
  void truncate(std::size_t size) { end_ = begin_ + size; }
  void clear() { begin_ = end_ = storage_.get(); }

  void swap(Buffer& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  // Copies `bytes` into prepared room and returns their end.
  static char* put(char* at, std::string_view bytes) {
    if (!bytes.empty()) std::memcpy(at, bytes.data(), bytes.size());
    return at + bytes.size();
  }

 private:
  void grow(std::size_t bytes);

  std::unique_ptr<char[]> storage_;
  char* begin_ = nullptr;
  char* end_ = nullptr;
  char* limit_ = nullptr;
};

}  // namespace mayfly
