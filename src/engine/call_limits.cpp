// The limits of a call: what refuses it, and what it is charged.
#include <fmt/core.h>

#include <algorithm>

#include "engine/call.h"

namespace mayfly::engine {
namespace {

std::string units_used(std::string_view what, std::int64_t used, std::int64_t limit) {
  return fmt::format("{} has used {} request units in the last minute, and its limit is {}", what,
                     used, limit);
}

std::string_view noun_of(Kind kind) { return kind == Kind::Queue ? "queue" : "sorted map"; }

}  // namespace

bool Call::refuse(Status status, std::string message) {
  space_.text = std::move(message);
  result_.status = status;
  result_.text = space_.text;
  if (status == Status::InvalidRequest || status == Status::ItemValueSizeTooLarge)
    result_.units = 0;
  return false;
}

bool Call::throttle(Status status, std::string_view figures, Millis wait) {
  result_.retry_after = std::max<Millis>(wait, 1);
  return refuse(status, fmt::format("{}; retry in {}.{:03} s", figures,
                                    result_.retry_after / kSecond, result_.retry_after % kSecond));
}

bool Call::fits_item(std::string_view key, std::string_view value, const core::SortKey& sort_key) {
  const std::int64_t limit = std::min(limits_.value_bytes, kMaxValueBytes);
  if (std::ssize(value) > limit) {
    return refuse(Status::ItemValueSizeTooLarge,
                  fmt::format("the value has {} bytes, and the limit is {}", value.size(), limit));
  }
  return std::max(key.size(), sort_key.text.size()) <= core::kMaxKeyBytes ||
         refuse(Status::InvalidRequest, "the key or the sort key is too long");
}

// Refuses what could not be stored, or not be replayed.
bool Call::is_well_formed() {
  if (op_.piece.name.size() > kMaxNameBytes) {
    return refuse(Status::InvalidRequest, "the name is too long");
  }
  if (op_.verb <= Verb::Increment && op_.key.empty()) {
    return refuse(Status::InvalidRequest, "the key is empty");
  }
  return fits_item(op_.key, op_.value, op_.sort_key) &&
         std::ranges::all_of(op_.steps, [&](const Step& step) {
           return fits_item(step.key, step.value, step.sort_key);
         });
}

// Only the windows that have a limit are kept.
void Call::open_gauges() {
  const bool is_hashed = op_.piece.kind == Kind::HashMap;
  const bool limited =
      limits_.piece_units != kUnlimited || (!is_hashed && limits_.structure_units != kUnlimited);
  if (limited && !op_.piece.name.empty()) {
    piece_gauge_ = scope_.windows().open(core::mix(hint_.name_hash + op_.piece.index), now_);
  }
  if (key_limit_of(op_, limits_) != kUnlimited) {
    key_gauge_ = scope_.windows().open(hint_.key_window, now_);
  }
}

bool Call::has_units(WindowTable::Gauge gauge, std::int64_t limit, Status status,
                     std::string_view what) {
  const std::int64_t used = gauge.used(now_);
  return used < limit || throttle(status, units_used(what, used, limit), gauge.wait(now_, limit));
}

bool Call::admit() {
  if (op_.verb == Verb::Charge || (op_.metering != Metering::Free && !traits_.housekeeping)) {
    open_gauges();
  }
  if (traits_.housekeeping) return admit_token();
  if (op_.metering != Metering::Full) return true;

  if (limits_.scope_units != kUnlimited) {
    const std::int64_t used = scope_.units.used(now_) + limits_.units_elsewhere;
    if (used >= limits_.scope_units) {
      // When other engines' units will leave their windows is not known here.
      const std::int64_t own_limit = limits_.scope_units - limits_.units_elsewhere;
      return throttle(Status::TotalRequestsOverLimit,
                      units_used("this scope", used, limits_.scope_units),
                      own_limit > 0 ? scope_.units.wait(now_, own_limit) : kSecond);
    }
  }
  if (piece_gauge_) {
    const bool admitted =
        (op_.piece.kind == Kind::HashMap ||
         has_units(piece_gauge_, limits_.structure_units, Status::DataStructureRequestsOverLimit,
                   op_.piece.kind == Kind::Queue ? "this queue" : "this sorted map")) &&
        has_units(piece_gauge_, limits_.piece_units, Status::PartitionRequestsOverLimit,
                  "this partition");
    if (!admitted) return false;
  }
  if (key_gauge_ &&
      !has_units(key_gauge_, key_limit_of(op_, limits_), Status::PartitionRequestsOverLimit,
                 traits_.writes ? "writing this key" : "reading this key")) {
    return false;
  }
  return admit_token();
}

bool Call::admit_token() {
  const std::int64_t used = scope_.once_bytes();
  if (!op_.once || used < limits_.once_bytes) return true;
  if (!traits_.writes && op_.verb != Verb::Admit) return true;
  // Removals may go a quarter over. Admit stands for a removal unless it asks for items.
  const bool removes =
      traits_.removes || op_.ttl == 0 || (op_.verb == Verb::Admit && op_.count == 0);
  if (removes && used - limits_.once_bytes <= limits_.once_bytes / 4) return true;
  return throttle(Status::TotalRequestsOverLimit,
                  fmt::format("this scope's ONCE records take {} bytes, and their budget is {}",
                              used, limits_.once_bytes),
                  std::min(scope_.next_once_deadline() - now_, kOnceLifetime));
}

void Call::charge() {
  const bool always = op_.verb == Verb::Charge;
  if (op_.metering == Metering::Free && !always) result_.units = 0;
  if (result_.units == 0) return;
  if (op_.metering == Metering::Full || always) scope_.units.charge(now_, result_.units);
  if (piece_gauge_) piece_gauge_.charge(now_, result_.units);
  if (key_gauge_) key_gauge_.charge(now_, result_.units);
}

// The scope has been settled, and the store's memory reclaimed, as far as that can help.
bool Call::may_grow(core::Tally growth) {
  if (op_.piece.scope.scope == Scope::System) return true;
  const auto exceeds = [](std::int64_t used, std::int64_t more, std::int64_t limit) {
    return more > 0 && used > limit - more;
  };

  const std::int64_t held = piece_.scope_live().bytes + limits_.bytes_elsewhere;
  if (exceeds(held, growth.bytes, limits_.scope_bytes)) {
    return refuse(Status::TotalMemoryOverLimit,
                  fmt::format("this scope holds {} bytes, the write adds {}, and the quota is {}",
                              held, growth.bytes, limits_.scope_bytes));
  }
  const std::int64_t max_memory = space_.scopes.commons.options.max_memory;
  if (exceeds(space_.scopes.memory_used(), std::max<std::int64_t>(growth.bytes, 1), max_memory)) {
    return refuse(Status::TotalMemoryOverLimit,
                  fmt::format("the server is full: it uses {} bytes, and --max-memory is {}",
                              space_.scopes.memory_used(), max_memory));
  }
  if (!space_.growth_refusal.empty()) {
    return refuse(Status::TotalMemoryOverLimit, space_.growth_refusal);
  }
  if (op_.piece.kind == Kind::HashMap) return true;

  const auto too_many = [&] {
    return exceeds(piece_.live().items, growth.items, limits_.structure_items);
  };
  const auto too_large = [&] {
    return exceeds(piece_.live().bytes, growth.bytes, limits_.structure_bytes);
  };
  if (!too_many() && !too_large()) return true;
  piece_.settle(now_);
  if (too_many()) {
    return refuse(
        Status::DataStructureItemsOverLimit,
        fmt::format("this {} holds {} items, and its limit is {}", noun_of(op_.piece.kind),
                    piece_.live().items, limits_.structure_items));
  }
  return !too_large() ||
         refuse(Status::DataStructureMemoryOverLimit,
                fmt::format("this {} holds {} bytes, the write adds {}, and its limit is {}",
                            noun_of(op_.piece.kind), piece_.live().bytes, growth.bytes,
                            limits_.structure_bytes));
}

}  // namespace mayfly::engine
