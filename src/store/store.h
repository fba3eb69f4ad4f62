#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "engine/engine.h"
#include "router/backend.h"
#include "store/clock.h"
#include "store/directory.h"

namespace mayfly::store {

enum class Fsync : std::uint8_t { Second, Always };

struct StoreOptions {
  std::string data_dir;  // empty: ephemeral
  Fsync fsync = Fsync::Second;
  // A snapshot is taken when the files hold this many bytes more than twice the live data.
  std::uint64_t snapshot_after = std::uint64_t{32} << 20;
  std::int64_t max_memory = engine::kUnlimited;
  engine::Allocator allocator = engine::system_allocator();
  router::QueueListener on_queue_changed;  // called with the store's lock held

  // For tests.
  const TimeSource* time = &system_time();
  std::function<std::unique_ptr<Directory>(const std::string&)> open_directory = lock_directory;
  bool threads = true;  // false: nothing is synced or snapshotted but by tend()
};

// The embedded backend: the engine behind one lock, with its log and snapshots. It answers inline,
// and every event loop may share it. Deadlines in its results are Unix time: store time plus
// clock().skew(). Destroying it syncs the log.
class Store : public router::Backend {
 public:
  // Locks the data directory, creating it if need be, and recovers what it holds. An error's
  // message is for the operator.
  static Expected<std::unique_ptr<Store>> open(const StoreOptions& options);

  virtual const Clock& clock() const = 0;
  // Real bytes, as `max_memory` counts them.
  virtual std::int64_t memory_used() = 0;

  // Does what the store's own threads do each second.
  virtual void tend() = 0;
};

}  // namespace mayfly::store
