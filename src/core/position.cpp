#include "core/position.h"

#include <bit>

#include "base/buffer.h"

namespace mayfly::core {

static_assert(std::endian::native == std::endian::little);

Position::Position(double priority, std::uint64_t sequence, std::string_view id) {
  char* at = put_big_endian(bytes_.data(), ~ordered_bits(priority));
  at = put_big_endian(at, sequence);
  size_ = static_cast<std::size_t>(Buffer::put(at, id.substr(0, kMaxKeyBytes)) - bytes_.data());
}

void Position::assign(const SortKey& sort_key, std::string_view key) {
  char* at = bytes_.data();
  *at++ = static_cast<char>(sort_key.type);
  if (sort_key.type == SortKey::Type::Number) {
    at = put_big_endian(at, ordered_bits(sort_key.number));
  } else if (sort_key.type == SortKey::Type::String) {
    std::string_view text = sort_key.text.substr(0, kMaxKeyBytes);
    for (std::size_t zero = 0; (zero = text.find('\0')) != std::string_view::npos;) {
      at = Buffer::put(at, text.substr(0, zero + 1));
      *at++ = '\xFF';
      text.remove_prefix(zero + 1);
    }
    at = Buffer::put(at, text);
    *at++ = '\0';
    *at++ = '\1';
  }
  size_ = static_cast<std::size_t>(Buffer::put(at, key.substr(0, kMaxKeyBytes)) - bytes_.data());
}

void Position::assign_after(const Bound& lower) {
  assign(lower.sort_key, lower.key);
  // No UTF-8 key starts with FF.
  bytes_[size_++] = lower.key.empty() ? '\xFF' : '\0';
}

}  // namespace mayfly::core
