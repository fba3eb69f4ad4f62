#include "store/snapshotter.h"

#include <algorithm>
#include <utility>

namespace mayfly::store {
namespace {

constexpr std::uint64_t kLeastHeadroom = 1 << 20;
// About a tenth of a millisecond under the lock.
constexpr std::size_t kSliceBytes = 64 << 10;
// One sync of everything at the end would hold up the log's own.
constexpr std::uint64_t kBytesBetweenSyncs = 16 << 20;

}  // namespace

Snapshotter::Snapshotter(LockedEngine& shared, Directory& directory, Log& log, History history,
                         std::uint64_t snapshot_after)
    : shared_(shared),
      directory_(directory),
      log_(log),
      snapshot_after_(snapshot_after),
      history_(history) {}

std::uint64_t Snapshotter::expected_size() const {
  const auto memory = static_cast<double>(shared_.engine.memory_used());
  return static_cast<std::uint64_t>(memory * std::max(history_.bytes_per_memory, 1.0));
}

std::uint64_t Snapshotter::headroom() const {
  return std::max(kLeastHeadroom, expected_size() / 16);
}

std::uint64_t Snapshotter::due_at(bool disk_full) const {
  const std::uint64_t slack = disk_full ? headroom() / 4 : snapshot_after_;
  const std::uint64_t allowed = slack + 2 * expected_size();
  const std::uint64_t left = allowed - std::min(allowed, history_.bytes);
  // On a full disk only a snapshot gives removals their headroom back.
  return disk_full ? std::min(left, slack) : left;
}

std::optional<bool> Snapshotter::covers(std::uint64_t growth) {
  const std::unique_lock spare(spare_mutex_, std::try_to_lock);
  if (!spare) return std::nullopt;
  return spare_ && spare_log_ && reserve_spare(expected_size() + headroom() + growth);
}

bool Snapshotter::prepare_spares() {
  const std::lock_guard spare(spare_mutex_);
  return prepare_spares_locked();
}

bool Snapshotter::prepare_spares_locked() {
  std::unique_lock engine(shared_.lock);
  const std::uint64_t log_bytes = headroom();
  const std::uint64_t snapshot_bytes = expected_size();
  engine.unlock();

  if (!spare_log_) spare_log_ = LogFile::prepare(directory_, log_.generation() + 1, log_bytes);
  if (!spare_) spare_ = directory_.open_or_create(kSpareSnapshotName);
  if (!spare_log_ || !spare_ || !reserve_spare(snapshot_bytes)) return false;
  // A snapshot can do without these. Reserving them here saves a loop doing it under the lock.
  spare_log_->reserve(log_bytes);
  reserve_spare(snapshot_bytes + log_bytes);
  return true;
}

bool Snapshotter::reserve_spare(std::uint64_t bytes) {
  if (bytes <= spare_reserved_) return true;
  if (!spare_->reserve(spare_reserved_, bytes)) return false;
  spare_reserved_ = bytes;
  return true;
}

bool Snapshotter::take_snapshot(const std::stop_token& stop) {
  const std::lock_guard spare(spare_mutex_);
  if (!prepare_spares_locked()) return false;

  std::int64_t memory = 1;
  log_.rotate(*std::exchange(spare_log_, std::nullopt), [&] {
    history_.bytes += log_.size();
    memory = std::max(memory, shared_.engine.memory_used());
    shared_.engine.begin_snapshot();
  });

  const std::optional<std::uint64_t> size = write_slices(stop);
  if (size) publish(*size);

  std::unique_lock engine(shared_.lock);
  if (size) {
    memory = std::max(memory, shared_.engine.memory_used());
    history_ = {log_.generation(), *size, static_cast<double>(*size) / static_cast<double>(memory)};
  } else {
    // The estimate was too low: wait for more room, rather than fail again each second.
    history_.bytes_per_memory = 1.5 * std::max(history_.bytes_per_memory, 1.0);
  }
  engine.unlock();

  prepare_spares_locked();
  return size.has_value();
}

std::optional<std::uint64_t> Snapshotter::write_slices(const std::stop_token& stop) {
  if (!reserve_spare(kFileHeaderSize + kRecordHeaderSize)) return std::nullopt;
  RecordCursor end = write_header(*spare_, FileKind::Snapshot, log_.generation());
  std::uint64_t synced = 0;
  Buffer slice;
  for (bool more = true; more; slice.clear()) {
    std::unique_lock engine(shared_.lock);
    more = shared_.engine.continue_snapshot(slice, kSliceBytes, shared_.clock.now());
    engine.unlock();

    if (stop.stop_requested()) return std::nullopt;
    if (slice.empty()) continue;
    if (!reserve_spare(end.offset + slice.size() + 2 * kRecordHeaderSize)) return std::nullopt;
    append_record(*spare_, end, {Stamp::of(shared_.clock), slice.view()});
    if (end.offset - synced >= kBytesBetweenSyncs) {
      spare_->sync();
      synced = end.offset;
    }
  }
  append_record(*spare_, end, {Stamp::of(shared_.clock), {}});
  return end.offset;
}

void Snapshotter::publish(std::uint64_t size) {
  spare_->truncate(size);
  spare_->sync();
  spare_.reset();
  spare_reserved_ = 0;
  // The slices hold parts of changes made during the walk, which only the log can make whole.
  log_.checkpoint();
  directory_.rename(kSpareSnapshotName, file_name(FileKind::Snapshot, log_.generation()));
  directory_.sync();
  remove_other_generations(directory_, log_.generation(), log_.generation());
}

}  // namespace mayfly::store
