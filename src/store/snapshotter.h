#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "store/locked_engine.h"
#include "store/log.h"
#include "store/recovery.h"

namespace mayfly::store {

// Keeps the log short by replacing it with snapshots. The next snapshot and the log that follows
// it are on the disk ahead of time, as spare files, so that a full disk can still be compacted.
class Snapshotter {
 public:
  Snapshotter(LockedEngine& shared, Directory& directory, Log& log, History history,
              std::uint64_t snapshot_after);

  // With the engine's lock held:

  // Log space that growing writes must leave for the others.
  std::uint64_t headroom() const;
  // The size of the current log at which a snapshot is worth taking.
  std::uint64_t due_at(bool disk_full) const;
  // Whether the spare snapshot has room for the live data and `growth` more, after extending it.
  // Nothing while the spare is in use.
  std::optional<bool> covers(std::uint64_t growth);

  // Without it, on one thread:

  // Creates the spare files that are missing. False if there is no room.
  bool prepare_spares();
  // False if there was no room, or it was stopped: the old files then stay in force.
  bool take_snapshot(const std::stop_token& stop);

 private:
  std::uint64_t expected_size() const;
  bool prepare_spares_locked();
  bool reserve_spare(std::uint64_t bytes);
  std::optional<std::uint64_t> write_slices(const std::stop_token& stop);
  void publish(std::uint64_t size);

  LockedEngine& shared_;
  Directory& directory_;
  Log& log_;
  const std::uint64_t snapshot_after_;
  History history_;  // changed under the engine's lock

  std::mutex spare_mutex_;  // loops only try it
  std::unique_ptr<File> spare_;
  std::uint64_t spare_reserved_ = 0;
  std::optional<LogFile> spare_log_;
};

}  // namespace mayfly::store
