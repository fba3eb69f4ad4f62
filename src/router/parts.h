#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "base/task.h"
#include "router/backend.h"
#include "router/placement.h"

namespace mayfly::router {

// Runs operations and keeps their results.
Task<std::vector<engine::OwnedResult>> run_owned(Backend& backend,
                                                 std::vector<engine::Operation> operations);

// One command carried out over several pieces. It is admitted by all of them before any part runs,
// so that a refusal changes nothing, and it is charged to the scope once.
class Parts {
 public:
  Parts(Backend& backend, Placement& placement, const engine::Operation& whole)
      : backend_(backend), placement_(placement), whole_(whole) {}

  // Both give false on a failure, which failure() then holds.
  Task<bool> admit(engine::Metering metering);
  Task<bool> run(std::vector<engine::Operation> operations);
  Task<bool> run_one(const engine::Operation& operation);
  engine::OwnedResult failure() { return std::move(failure_); }

  // Those of the last run. What they point at lives as long as this object.
  std::span<const engine::OwnedResult> results() const { return rounds_.back(); }
  std::int64_t sum_of_counts() const;

  // As found by admit().
  unsigned size() const { return static_cast<unsigned>(admitted().size()); }
  std::int64_t items_in(unsigned piece) const { return admitted()[piece].count; }
  bool remembers(unsigned piece) const { return admitted()[piece].done; }
  bool remembered() const;

  const engine::Operation& whole() const { return whole_; }
  unsigned first_to_read() { return placement_.first_to_read(whole_); }

  // The whole command, aimed at one piece and counted towards that piece's limits.
  engine::Operation part(unsigned piece) const;
  std::vector<engine::Operation> every_part() const;
  // Another verb with the same arguments, for free and without the token.
  engine::Operation aside(unsigned piece, engine::Verb verb) const;

  // Charges the scope, unless the command is free or a replay, and copies `result` out.
  Task<engine::OwnedResult> finish(engine::Result result, std::size_t units);

 private:
  const std::vector<engine::OwnedResult>& admitted() const { return rounds_.front(); }

  Backend& backend_;
  Placement& placement_;
  const engine::Operation& whole_;
  std::deque<std::vector<engine::OwnedResult>> rounds_;
  engine::OwnedResult failure_;
};

}  // namespace mayfly::router
