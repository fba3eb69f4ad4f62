#include "store/log.h"

#include <utility>

namespace mayfly::store {
namespace {

constexpr std::size_t kLargestKeptBuffer = 4 << 20;

}  // namespace

std::optional<LogFile> LogFile::prepare(Directory& directory, Generation generation,
                                        std::uint64_t bytes) {
  std::unique_ptr<File> file = directory.open_or_create(file_name(FileKind::Log, generation));
  if (!file || !file->reserve(0, bytes)) return std::nullopt;
  const RecordCursor start = write_header(*file, FileKind::Log, generation);
  file->sync();
  directory.sync();
  return LogFile{std::move(file), generation, start, bytes};
}

bool LogFile::reserve(std::uint64_t offset) {
  if (offset <= reserved) return true;
  if (!file->reserve(reserved, offset)) return false;
  reserved = offset;
  return true;
}

Log::Log(LockedEngine& shared, LogFile active, StateFile state)
    : shared_(shared),
      active_(std::move(active)),
      state_(std::move(state)),
      on_disk_(active_.position()),
      taken_(active_.end.offset) {}

bool Log::make_room(std::uint64_t bytes) {
  return active_.reserve(size() + bytes + kRecordHeaderSize);
}

void Log::sync() {
  write();
  const std::uint64_t wanted = written_;
  if (synced_ >= wanted) return;
  const std::lock_guard syncing(syncing_);
  if (synced_ >= wanted) return;

  std::unique_lock writing(writing_);
  const std::uint64_t record = written_;
  const LogPosition position = active_.position();
  writing.unlock();

  active_.file->sync();
  on_disk_ = position;
  synced_ = record;
}

void Log::checkpoint() {
  const std::lock_guard marking(marking_);
  sync();
  std::unique_lock syncing(syncing_);
  const LogPosition position = on_disk_;
  syncing.unlock();
  state_.write({position, Stamp::of(shared_.clock)});
}

void Log::rotate(LogFile next, const std::function<void()>& at_cut) {
  const std::lock_guard syncing(syncing_);
  std::unique_lock writing(writing_);
  std::unique_lock engine(shared_.lock);
  at_cut();
  const std::uint64_t record = take_effects();
  LogFile old = std::exchange(active_, std::move(next));
  const LogPosition start = active_.position();
  taken_ = start.offset;
  engine.unlock();

  write_taken(old, record);
  append_record(*old.file, old.end, {Stamp::of(shared_.clock), {}});
  writing.unlock();

  old.file->truncate(old.end.offset);
  old.file->sync();
  on_disk_ = start;
  synced_ = record;
}

void Log::write_open_record() {
  const std::uint64_t wanted = emitted_;
  const std::lock_guard writing(writing_);
  if (written_ >= wanted) return;
  std::unique_lock engine(shared_.lock);
  const std::uint64_t record = take_effects();
  engine.unlock();
  write_taken(active_, record);
}

std::uint64_t Log::take_effects() {
  taken_ = size();
  outgoing_.swap(shared_.effects);
  return open_record_++;
}

void Log::write_taken(LogFile& to, std::uint64_t record) {
  if (!outgoing_.empty()) {
    const Millis now = shared_.clock.now();
    append_record(*to.file, to.end, {{now, shared_.clock.skew_at(now)}, outgoing_.view()});
  }
  written_.store(record, std::memory_order_release);
  outgoing_.clear();
  if (outgoing_.capacity() > kLargestKeptBuffer) outgoing_ = {};
}

}  // namespace mayfly::store
