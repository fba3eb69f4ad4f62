#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/time.h"
#include "store/directory.h"

// What every file of a data directory is made of; docs/file-format.md has the bytes.
namespace mayfly::store {

inline constexpr std::uint64_t kFormatVersion = 1;
inline constexpr std::uint64_t kFileHeaderSize = 40;
inline constexpr std::uint64_t kRecordHeaderSize = 32;

enum class FileKind : std::uint8_t { Log, Snapshot, State };

// Snapshot n and log n begin at the same moment.
using Generation = std::uint64_t;

inline constexpr char kStateName[] = "state";
inline constexpr char kSpareSnapshotName[] = "snapshot-next";
std::string file_name(FileKind kind, Generation generation);
std::optional<Generation> generation_in(std::string_view name, FileKind kind);

struct LogPosition {
  auto operator<=>(const LogPosition&) const = default;

  Generation generation = 0;
  std::uint64_t offset = 0;
};

// When a record was written.
struct Stamp {
  static Stamp of(const Clock& clock) { return {clock.now(), clock.skew()}; }

  Millis time = 0;
  Millis skew = 0;
};

struct Record {
  Stamp stamp;
  std::string_view payload;  // empty: the seal, which ends a complete file
};

// A place between two records. Each checksum covers the one before it, so what an earlier use of
// the file left behind never passes for a record.
struct RecordCursor {
  std::uint64_t offset = kFileHeaderSize;
  std::uint64_t checksum = 0;
};

// Both give the place of the first record. Reading gives nothing if the header is damaged, and
// throws if it has a newer version.
RecordCursor write_header(File& file, FileKind kind, Generation generation);
std::optional<RecordCursor> read_header(const File& file, const std::string& path, FileKind kind,
                                        Generation generation);

void append_record(File& file, RecordCursor& cursor, const Record& record);

class RecordReader {
 public:
  RecordReader(const File& file, RecordCursor start);

  // Nothing if what follows is not a valid record. The payload lasts until the next call.
  std::optional<Record> next();
  RecordCursor cursor() const { return cursor_; }

 private:
  bool fill(std::uint64_t bytes);

  const File& file_;
  std::uint64_t size_;
  RecordCursor cursor_;
  Buffer ahead_;  // the file from cursor_ on
};

}  // namespace mayfly::store
