#include "engine/once_log.h"

namespace mayfly::engine {
namespace {

const OnceRecord& record_at(const void* target) { return *static_cast<const OnceRecord*>(target); }

constexpr core::Hasher kRecordHasher{
    [](const void* record, std::uint64_t) { return OnceLog::hash_of(record_at(record).id); }};

std::int64_t bytes_of(const OnceRecord& record) {
  constexpr std::int64_t kRecordAndSlot = sizeof(OnceRecord) + 16;
  return kRecordAndSlot + record.reply_size;
}

}  // namespace

core::Ref* OnceLog::slot_of(OnceId id) const {
  return index_.find(hash_of(id), [&](const void* record) { return record_at(record).id == id; });
}

const OnceRecord* OnceLog::find(OnceId id) const {
  const core::Ref* slot = slot_of(id);
  return slot == nullptr ? nullptr : &record_at(slot->get());
}

const OnceRecord& OnceLog::add(core::Heap& heap, OnceId id, Millis deadline,
                               std::string_view reply) {
  core::Ref* slot = slot_of(id);
  if (slot != nullptr) {
    const OnceRecord& earlier = record_at(slot->get());
    if (earlier.deadline.get() == deadline && earlier.reply() == reply) return earlier;
  }

  auto* record = heap.make<OnceRecord>(reply.size());
  *record = {id, nullptr, deadline, static_cast<std::uint32_t>(reply.size())};
  reply.copy(reinterpret_cast<char*>(record + 1), reply.size());
  if (oldest_ == nullptr) {
    oldest_ = record;
  } else {
    newest_->next = record;
  }
  newest_ = record;
  bytes_ += bytes_of(*record);

  // A record that is replaced stays in the list until its time is up.
  if (slot != nullptr) {
    *slot = record;
  } else {
    index_.insert(heap, kRecordHasher, hash_of(id), record);
  }
  return *record;
}

void OnceLog::expire(core::Heap& heap, Millis now, core::Budget& budget) {
  for (; earliest() <= now && budget > 0; budget -= 2) {
    OnceRecord* record = std::exchange(oldest_, oldest_->next.get());
    core::prefetch(oldest_, sizeof(OnceRecord));
    const std::uint64_t hash = hash_of(record->id);
    core::Ref* slot = index_.find(hash, [&](const void* one) { return one == record; });
    if (slot != nullptr) index_.erase(heap, kRecordHasher, hash, slot);
    bytes_ -= bytes_of(*record);
    heap.release(record);
  }
}

bool OnceLog::dispose(core::Context& context, core::Budget& budget) {
  if (!index_.dispose(context.heap, budget, false)) return false;
  expire(context.heap, kNever - 1, budget);
  return oldest_ == nullptr;
}

}  // namespace mayfly::engine
