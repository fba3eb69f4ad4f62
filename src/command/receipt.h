#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "engine/result.h"

namespace mayfly::command {

// The receipt of a successful read as clients see it: hex digits, which for a sharded queue also
// name the shards that gave items.
class ReceiptText {
 public:
  explicit ReceiptText(const engine::Result& read);
  std::string_view view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 48> digits_;
  std::size_t size_;
};

// Text that no read gave yields a receipt that is unknown everywhere.
void read_receipt(std::string_view text, engine::Receipt& receipt, std::uint64_t& shards);

}  // namespace mayfly::command
