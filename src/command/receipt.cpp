#include "command/receipt.h"

#include <fmt/compile.h>

#include <charconv>

namespace mayfly::command {
namespace {

constexpr std::size_t kDigits = 16;

bool read_hex(std::string_view text, std::uint64_t& out) {
  return std::from_chars(text.begin(), text.end(), out, 16).ptr == text.end();
}

}  // namespace

ReceiptText::ReceiptText(const engine::Result& read) {
  char* end = fmt::format_to(digits_.data(), FMT_COMPILE("{:016x}{:016x}"), read.receipt.epoch,
                             read.receipt.serial);
  if (read.receipt_shards != 0) end = fmt::format_to(end, FMT_COMPILE("{:x}"), read.receipt_shards);
  size_ = static_cast<std::size_t>(end - digits_.data());
}

void read_receipt(std::string_view text, engine::Receipt& receipt, std::uint64_t& shards) {
  const bool well_formed = text.size() >= 2 * kDigits && text.size() <= 3 * kDigits &&
                           read_hex(text.substr(0, kDigits), receipt.epoch) &&
                           read_hex(text.substr(kDigits, kDigits), receipt.serial) &&
                           read_hex(text.substr(2 * kDigits), shards);
  if (!well_formed) receipt = {};
}

}  // namespace mayfly::command
