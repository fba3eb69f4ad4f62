#pragma once

#include <cstdint>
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
// so that a refusal changes nothing, and it is charged to the scope once. One that needs no
// admission skips that round, and its first part pays.
class Parts {
 public:
  Parts(Backend& backend, Placement& placement, const engine::Operation& whole)
      : backend_(backend), placement_(placement), whole_(whole) {}

  bool needs_admission() const;

  // These give false on a failure or a redirect, which failure() then holds.
  Task<bool> admit(engine::Metering metering);
  Task<bool> run(std::vector<engine::Operation> operations);
  Task<bool> run_one(const engine::Operation& operation);
  engine::OwnedResult failure() { return std::move(failure_); }

  // Those of the last run. What they point at lives as long as this object.
  std::span<const engine::OwnedResult> results() const { return rounds_.back(); }
  std::int64_t sum_of_counts() const;

  unsigned size() const { return size_; }

  bool is_admitted() const { return !admitted_.empty(); }
  // As found by admit().
  std::int64_t items_in(unsigned piece) const { return admitted_[piece].count; }
  bool remembers(unsigned piece) const { return admitted_[piece].done; }
  bool remembered() const;

  const engine::Operation& whole() const { return whole_; }
  unsigned first_to_read() { return placement_.first_to_read(whole_); }

  // The whole command, aimed at one piece and counted towards that piece's limits.
  engine::Operation part(unsigned piece) const;
  std::vector<engine::Operation> every_part() const;
  // Another verb with the same arguments, for free and without the token.
  engine::Operation aside(unsigned piece, engine::Verb verb) const;

  // Charges the scope, unless the command is free or a replay, and gives `result`, whose items
  // must come from results(). Nothing may be run after it.
  Task<engine::OwnedResult> finish(engine::Result result, std::size_t units);

 private:
  Backend& backend_;
  Placement& placement_;
  const engine::Operation& whole_;
  unsigned size_ = placement_.pieces_of(whole_.piece);
  std::uint32_t paid_ = 0;
  std::vector<std::vector<engine::OwnedResult>> rounds_;
  std::span<const engine::OwnedResult> admitted_;
  engine::OwnedResult failure_;
};

}  // namespace mayfly::router
