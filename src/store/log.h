#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "store/locked_engine.h"
#include "store/record_file.h"
#include "store/state_file.h"

namespace mayfly::store {

struct LogFile {
  // An empty log that is safely on the disk, with `bytes` reserved. Nothing if there is no room.
  static std::optional<LogFile> prepare(Directory& directory, Generation generation,
                                        std::uint64_t bytes);

  LogPosition position() const { return {generation, end.offset}; }
  // False if the disk is full.
  bool reserve(std::uint64_t offset);

  std::unique_ptr<File> file;
  Generation generation = 0;
  RecordCursor end;
  std::uint64_t reserved = 0;  // the offset up to which writes cannot run out of space
};

// Carries the engine's effects to the disk. All that any thread has emitted since the last write
// goes out as one record.
class Log {
 public:
  // Everything in `active` has been synced.
  Log(LockedEngine& shared, LogFile active, StateFile state);

  // For the thread that rotates.
  Generation generation() const { return active_.generation; }

  // With the engine's lock held:

  // Follows every call that may have emitted effects.
  void note_effects() {
    if (!shared_.effects.empty()) emitted_.store(open_record_, std::memory_order_release);
  }
  // Bytes in the current file, with those on their way to it.
  std::uint64_t size() const { return taken_ + kRecordHeaderSize + shared_.effects.size(); }
  // Whether `bytes` more of effects are sure to fit. The seal always does.
  bool has_room(std::uint64_t bytes) const {
    return size() + bytes + kRecordHeaderSize <= active_.reserved;
  }
  bool make_room(std::uint64_t bytes);

  // Without it:

  // Hands every effect so far to the kernel.
  void write() {
    if (written_.load(std::memory_order_acquire) < emitted_.load(std::memory_order_acquire)) {
      write_open_record();
    }
  }
  // Waits until every effect so far is on the disk.
  void sync();
  // sync(), and then notes in the state file that damage before this point is no torn write.
  void checkpoint();
  // Seals the current file and goes on in `next`. `at_cut` runs under the engine's lock, after
  // the last effect of the old file.
  void rotate(LogFile next, const std::function<void()>& at_cut);

 private:
  void write_open_record();
  std::uint64_t take_effects();
  void write_taken(LogFile& to, std::uint64_t record);

  LockedEngine& shared_;

  // Locks are taken in this order, and the engine's last. Rotation holds all but the first.
  std::mutex marking_;
  std::mutex syncing_;
  std::mutex writing_;

  LogFile active_;
  StateFile state_;                // under marking_
  LogPosition on_disk_;            // under syncing_
  Buffer outgoing_;                // under writing_
  std::uint64_t taken_;            // under the engine's lock: where the open record will start
  std::uint64_t open_record_ = 1;  // likewise: the number of the record that effects now go into

  // Numbers of the last record that holds effects, is written, and is synced.
  std::atomic<std::uint64_t> emitted_ = 0;
  std::atomic<std::uint64_t> written_ = 0;
  std::atomic<std::uint64_t> synced_ = 0;
};

}  // namespace mayfly::store
