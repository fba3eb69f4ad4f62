#include "store/record_file.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/text.h"
#include "store/fields.h"

namespace mayfly::store {
namespace {

constexpr std::uint64_t kReadAhead = 256 << 10;

struct FileHeader {
  std::array<char, 8> magic;
  std::uint64_t version;
  Generation generation;
  std::uint64_t salt;
  std::uint64_t checksum;
};
static_assert(sizeof(FileHeader) == kFileHeaderSize);

struct RecordHeader {
  std::uint64_t checksum;
  std::uint64_t length;
  Stamp stamp;
};
static_assert(sizeof(RecordHeader) == kRecordHeaderSize);

std::array<char, 8> magic_of(FileKind kind) {
  return {'M', 'A', 'Y', 'F', 'L', 'Y', '-', "LST"[static_cast<int>(kind)]};
}

std::string_view prefix_of(FileKind kind) { return kind == FileKind::Log ? "log-" : "snapshot-"; }

std::uint64_t checksum_of(const FileHeader& header) {
  return XXH3_64bits(&header, offsetof(FileHeader, checksum));
}

std::uint64_t checksum_of(const RecordHeader& header, std::string_view payload,
                          std::uint64_t previous) {
  const std::string_view fields = bytes_of(header).substr(sizeof header.checksum);
  return XXH3_64bits_withSeed(payload.data(), payload.size(),
                              XXH3_64bits_withSeed(fields.data(), fields.size(), previous));
}

}  // namespace

std::string file_name(FileKind kind, Generation generation) {
  return fmt::format("{}{:010}", prefix_of(kind), generation);
}

std::optional<Generation> generation_in(std::string_view name, FileKind kind) {
  if (!name.starts_with(prefix_of(kind))) return std::nullopt;
  const auto generation = read_unsigned(name.substr(prefix_of(kind).size()));
  if (!generation || file_name(kind, *generation) != name) return std::nullopt;
  return generation;
}

RecordCursor write_header(File& file, FileKind kind, Generation generation) {
  std::random_device random;
  FileHeader header{magic_of(kind), kFormatVersion, generation,
                    std::uniform_int_distribution<std::uint64_t>()(random), 0};
  header.checksum = checksum_of(header);
  file.write(0, bytes_of(header), {});
  return {.checksum = header.checksum};
}

std::optional<RecordCursor> read_header(const File& file, const std::string& path, FileKind kind,
                                        Generation generation) {
  if (file.size() < kFileHeaderSize) return std::nullopt;
  FileHeader header{};
  file.read(0, {reinterpret_cast<char*>(&header), sizeof header});
  if (header.checksum != checksum_of(header)) return std::nullopt;
  if (header.version > kFormatVersion) {
    throw DiskError(fmt::format(
        "{} has format version {}, and this Mayfly reads only up to {}. Nothing was changed. Run "
        "the newer Mayfly that wrote it; to go back to this one, `mayfly export` from that and "
        "`mayfly import` into an empty data directory",
        path, header.version, kFormatVersion));
  }
  if (header.magic != magic_of(kind) || header.generation != generation) return std::nullopt;
  return RecordCursor{.checksum = header.checksum};
}

void append_record(File& file, RecordCursor& cursor, const Record& record) {
  RecordHeader header{0, record.payload.size(), record.stamp};
  header.checksum = checksum_of(header, record.payload, cursor.checksum);
  file.write(cursor.offset, bytes_of(header), record.payload);
  cursor = {cursor.offset + kRecordHeaderSize + header.length, header.checksum};
}

RecordReader::RecordReader(const File& file, RecordCursor start)
    : file_(file), size_(file.size()), cursor_(start) {}

std::optional<Record> RecordReader::next() {
  if (!fill(kRecordHeaderSize)) return std::nullopt;
  const auto header = fields_in<RecordHeader>(ahead_.view());
  if (header.length > size_ || !fill(kRecordHeaderSize + header.length)) return std::nullopt;
  const std::string_view payload = ahead_.view().substr(kRecordHeaderSize, header.length);
  if (header.checksum != checksum_of(header, payload, cursor_.checksum)) return std::nullopt;

  ahead_.consume(kRecordHeaderSize + header.length);
  cursor_ = {cursor_.offset + kRecordHeaderSize + header.length, header.checksum};
  return Record{header.stamp, payload};
}

bool RecordReader::fill(std::uint64_t bytes) {
  if (bytes <= ahead_.size()) return true;
  if (cursor_.offset + bytes > size_) return false;
  const std::uint64_t from = cursor_.offset + ahead_.size();
  const std::uint64_t more = std::min(bytes - ahead_.size() + kReadAhead, size_ - from);
  char* into = ahead_.prepare(more);
  file_.read(from, {into, more});
  ahead_.commit(into + more);
  return true;
}

}  // namespace mayfly::store
