#include "store/journal.h"

#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstdlib>

#include "store/log_cost.h"

namespace mayfly::store {
namespace {

// Reserved at a time, so that one write in thousands makes the system call.
constexpr std::uint64_t kReservationStep = 1 << 20;
// Costs are worst cases, which a long run would add up to far more than it writes.
constexpr std::uint64_t kMostAdmitted = 4 << 20;
// On a full disk, the end of the log that only removals may use.
constexpr std::uint64_t kKeptForRemovals = 384 << 10;

// After a failed write or sync nobody knows what the disk holds, and memory is ahead of it.
template <class Work>
auto or_stop(Work work) {
  try {
    return work();
  } catch (const DiskError& error) {
    std::fprintf(stderr, "mayfly: %s. Stopping, so that nothing unsaved is acknowledged\n",
                 error.what());
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace

Journal::Journal(const StoreOptions& options, LockedEngine& shared,
                 std::unique_ptr<Directory> directory, Recovered recovered)
    : shared_(shared),
      fsync_(options.fsync),
      directory_(std::move(directory)),
      log_(shared, std::move(recovered.log), std::move(recovered.state)),
      snapshotter_(shared, *directory_, log_, recovered.history, options.snapshot_after) {
  snapshotter_.prepare_spares();
  snapshot_is_due();
  // The new epoch, which must outlive any etag that is given out.
  log_.note_effects();
  log_.checkpoint();

  if (!options.threads) return;
  syncer_.emplace([this](const std::stop_token&) { or_stop([&] { log_.checkpoint(); }); });
  compactor_.emplace([this](const std::stop_token& stop) { or_stop([&] { compact(stop); }); });
}

Journal::~Journal() {
  compactor_.reset();
  syncer_.reset();
  or_stop([&] { log_.checkpoint(); });
}

std::size_t Journal::admit(Operations operations) {
  std::uint64_t cost = 0;
  std::size_t count = 0;
  while (count < operations.size() && cost < kMostAdmitted) cost += log_cost(*operations[count++]);
  if (cost == 0 || (!full_ && log_.has_room(cost + headroom_))) return count;
  return or_stop([&] { return admit_near_the_end(operations.first(count), cost); });
}

std::size_t Journal::admit_near_the_end(Operations operations, std::uint64_t cost) {
  // Once the disk is full, the compactor looks for room each second.
  if (!full_) reserve_for_growth(cost);
  if (log_.has_room(cost + kKeptForRemovals)) return operations.size();

  const engine::Operation& first = *operations.front();
  const std::uint64_t own = log_cost(first);
  return own == 0 || log_.make_room(own + (removes(first) ? 0 : kKeptForRemovals)) ? 1 : 0;
}

void Journal::reserve_for_growth(std::uint64_t cost) {
  headroom_ = snapshotter_.headroom();
  const bool fits =
      snapshotter_.covers(cost + kReservationStep).value_or(!full_) &&
      (log_.has_room(cost + headroom_) || log_.make_room(cost + headroom_ + kReservationStep));
  if (fits != full_) return;

  full_ = !fits;
  shared_.engine.refuse_growth(full_ ? kDiskFull : "");
  if (full_) wake_at_ = 0;
}

void Journal::note_effects() {
  log_.note_effects();
  if (log_.size() < wake_at_ || !compactor_) return;
  wake_at_ = kNoSize;
  compactor_->wake();
}

void Journal::write() {
  or_stop([&] { log_.write(); });
}

void Journal::commit() {
  or_stop([&] { fsync_ == Fsync::Always ? log_.sync() : log_.write(); });
}

void Journal::tend() {
  or_stop([&] {
    log_.checkpoint();
    compact({});
  });
}

void Journal::compact(const std::stop_token& stop) {
  snapshotter_.prepare_spares();
  while (snapshot_is_due() && snapshotter_.take_snapshot(stop)) {
  }
}

bool Journal::snapshot_is_due() {
  std::unique_lock engine(shared_.lock);
  reserve_for_growth(0);
  const std::uint64_t due_at = snapshotter_.due_at(full_);
  const bool due = log_.size() >= due_at;
  wake_at_ = due ? kNoSize : due_at;
  const bool full = full_;
  engine.unlock();

  if (full != std::exchange(reported_full_, full)) {
    const std::string path = directory_->path_of("");
    full ? spdlog::warn("the disk of {} is full: writes that grow the store are refused", path)
         : spdlog::info("the disk of {} has room again", path);
  }
  return due;
}

}  // namespace mayfly::store
