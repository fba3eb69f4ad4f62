#pragma once

#include <cstdint>
#include <string_view>

#include "core/hash_index.h"
#include "engine/operation.h"

namespace mayfly::engine {

inline constexpr Millis kOnceLifetime = kMinute;

// A remembered reply, encoded. Its bytes follow the record.
struct OnceRecord {
  std::string_view reply() const { return {reinterpret_cast<const char*>(this + 1), reply_size}; }

  OnceId id;
  core::Packed<OnceRecord*> next;
  core::Packed<Millis> deadline;
  std::uint32_t reply_size;
};

// The ONCE records of one piece, by id and oldest first.
class OnceLog {
 public:
  static std::uint64_t hash_of(OnceId id) { return id.high ^ id.low; }

  const core::HashIndex<core::Ref>& index() const { return index_; }
  const OnceRecord* oldest() const { return oldest_; }
  Millis earliest() const { return oldest_ == nullptr ? kNever : oldest_->deadline.get(); }
  // What the records count towards their scope's budget.
  std::int64_t bytes() const { return bytes_; }

  // The newest record with this id, which may have expired.
  const OnceRecord* find(OnceId id) const;
  const OnceRecord& add(core::Heap& heap, OnceId id, Millis deadline, std::string_view reply);
  void expire(core::Heap& heap, Millis now, core::Budget& budget);
  bool dispose(core::Context& context, core::Budget& budget);

 private:
  core::Ref* slot_of(OnceId id) const;

  core::HashIndex<core::Ref> index_;
  OnceRecord* oldest_ = nullptr;
  OnceRecord* newest_ = nullptr;
  std::int64_t bytes_ = 0;
};

}  // namespace mayfly::engine
