#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"
#include "core/item_view.h"

namespace mayfly::engine {

// Appends little-endian fields to a buffer. They are in it once the writer is gone.
class ByteWriter {
 public:
  // The most that all the fields of one record take, apart from the bytes of its texts.
  static constexpr std::size_t kFieldBytes = 96;

  ByteWriter(Buffer& out, std::size_t text_bytes)
      : out_(out), at_(out.prepare(kFieldBytes + text_bytes)) {}
  ByteWriter(const ByteWriter&) = delete;
  ~ByteWriter() { out_.commit(at_); }

  ByteWriter& byte(auto value) { return fixed(static_cast<std::uint64_t>(value), 1); }
  ByteWriter& word(std::uint64_t value) { return fixed(value, 8); }
  ByteWriter& time(Millis value) { return fixed(static_cast<std::uint64_t>(value), 6); }
  ByteWriter& number(double value) { return word(std::bit_cast<std::uint64_t>(value)); }

  ByteWriter& fixed(std::uint64_t value, std::size_t bytes) {
    std::memcpy(at_, &value, sizeof value);
    at_ += bytes;
    return *this;
  }

  // Seven bits a byte, lowest first, with the top bit set on all but the last.
  ByteWriter& varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at_++ = static_cast<char>(value | 0x80);
    *at_++ = static_cast<char>(value);
    return *this;
  }

  ByteWriter& text(std::string_view value) {
    varint(value.size());
    at_ = Buffer::put(at_, value);
    return *this;
  }

  ByteWriter& sort_key(const core::SortKey& key) {
    byte(key.type);
    if (key.type == core::SortKey::Type::Number) return number(key.number);
    return key.type == core::SortKey::Type::String ? text(key.text) : *this;
  }

 private:
  Buffer& out_;
  char* at_;
};

// Reads what a ByteWriter wrote, from bytes that may be anything. After a field that is cut short
// or out of range, ok() is false and the rest are zero or empty.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  std::size_t remaining() const { return rest_.size(); }

  void require(bool condition) {
    if (condition) return;
    ok_ = false;
    rest_ = {};
  }

  std::uint8_t byte(unsigned most = UINT8_MAX) {
    return static_cast<std::uint8_t>(at_most(fixed(1), most));
  }
  std::uint64_t word() { return fixed(8); }
  Millis time() { return static_cast<Millis>(fixed(6)); }

  // Finite, and never -0.
  double number() {
    const auto value = std::bit_cast<double>(word());
    require(std::isfinite(value));
    return ok_ ? value + 0.0 : 0;
  }

  std::uint64_t fixed(std::size_t bytes) {
    require(bytes <= rest_.size());
    if (!ok_) return 0;
    std::uint64_t value = 0;
    std::memcpy(&value, rest_.data(), bytes);
    rest_.remove_prefix(bytes);
    return value;
  }

  std::uint64_t varint(std::uint64_t most = UINT64_MAX) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = fixed(1);
      value |= (part & 0x7F) << shift;
      if (part < 0x80) return at_most(value, most);
    }
    require(false);
    return 0;
  }

  std::string_view text(std::size_t most = SIZE_MAX) {
    const std::size_t size = varint(most);
    require(size <= rest_.size());
    const std::string_view value = rest_.substr(0, size);
    rest_.remove_prefix(value.size());
    return value;
  }

  core::SortKey sort_key(std::size_t most_text) {
    using Type = core::SortKey::Type;
    const auto type = static_cast<Type>(byte(static_cast<unsigned>(Type::None)));
    if (type == Type::Number) return core::SortKey::of(number());
    return type == Type::String ? core::SortKey::of(text(most_text)) : core::SortKey{};
  }

 private:
  std::uint64_t at_most(std::uint64_t value, std::uint64_t most) {
    require(value <= most);
    return ok_ ? value : 0;
  }

  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace mayfly::engine
