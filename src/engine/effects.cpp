#include "engine/effects.h"

namespace mayfly::engine {

bool EffectWriter::begin() {
  if (out_ == nullptr) return false;
  if (std::exchange(announced_, true)) return true;
  ByteWriter record(*out_, piece_->name.size());
  record.byte(Effect::Piece).varint(piece_->scope.universe).byte(piece_->scope.scope);
  record.byte(piece_->kind).byte(piece_->index).text(piece_->name);
  if (piece_->kind == Kind::HashMap) record.fixed(seed_, sizeof seed_);
  return true;
}

void EffectWriter::put(const core::ItemView& item, Millis added) {
  if (!begin()) return;
  ByteWriter record(*out_, item.key.size() + item.value.size() + item.sort_key.text.size());
  record.byte(Effect::Put).text(item.key).text(item.value).word(item.etag).time(item.deadline);
  if (piece_->kind == Kind::SortedMap) record.sort_key(item.sort_key);
  if (piece_->kind == Kind::Queue) {
    record.number(item.sort_key.number).time(added).varint(item.deliveries);
  }
}

void EffectWriter::erase(std::string_view key) {
  if (begin()) ByteWriter(*out_, key.size()).byte(Effect::Delete).text(key);
}

void EffectWriter::deadline(std::string_view key, Millis deadline) {
  if (begin()) ByteWriter(*out_, key.size()).byte(Effect::Deadline).text(key).time(deadline);
}

void EffectWriter::hold(core::Hold& hold) {
  if (!begin()) return;
  ByteWriter(*out_, 0)
      .byte(Effect::Hold)
      .word(hold.id.high)
      .word(hold.id.low)
      .time(hold.due())
      .byte(hold.broken)
      .varint(hold.size);
  for (core::Item* item : hold.items()) {
    ByteWriter(*out_, item->key().size())
        .text(item->key())
        .varint(core::Queue::state_of(*item).deliveries);
  }
}

void EffectWriter::show(core::Item& item) {
  if (!begin()) return;
  ByteWriter(*out_, item.key().size())
      .byte(Effect::Show)
      .text(item.key())
      .varint(core::Queue::state_of(item).deliveries);
}

void EffectWriter::clear() {
  if (begin()) ByteWriter(*out_, 0).byte(Effect::Clear);
}

void EffectWriter::shards(unsigned count) {
  if (begin()) ByteWriter(*out_, 0).byte(Effect::Shards).byte(count);
}

void EffectWriter::once(const OnceRecord& record) {
  if (!begin()) return;
  ByteWriter(*out_, record.reply().size())
      .byte(Effect::Once)
      .word(record.id.high)
      .word(record.id.low)
      .time(record.deadline.get())
      .text(record.reply());
}

void EffectWriter::flush(ScopeId scope) {
  if (out_ == nullptr) return;
  ByteWriter(*out_, 0).byte(Effect::Flush).varint(scope.universe).byte(scope.scope);
}

void EffectWriter::floor(std::uint64_t etag) {
  if (out_ != nullptr) ByteWriter(*out_, 0).byte(Effect::Floor).word(etag);
}

}  // namespace mayfly::engine
