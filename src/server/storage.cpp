#include "server/storage.h"

#include "store/store.h"

namespace mayfly::server {
namespace {

class Embedded final : public Storage {
 public:
  explicit Embedded(std::unique_ptr<store::Store> store) : store_(std::move(store)) {}

  const Clock& clock() const override { return store_->clock(); }
  std::shared_ptr<router::Backend> backend_for(net::Loop& /*loop*/) override { return store_; }
  std::int64_t memory_used() override { return store_->memory_used(); }

 private:
  std::shared_ptr<store::Store> store_;
};

}  // namespace

Expected<std::unique_ptr<Storage>> Storage::open(const Settings& settings, const Parts& parts,
                                                 router::QueueListener on_queue_changed) {
  if (!settings.valkey.empty()) return invalid("this build has no Valkey backend");
  auto store = store::Store::open({
      .data_dir = settings.ephemeral ? "" : settings.data_dir,
      .fsync = settings.fsync,
      .snapshot_after = static_cast<std::uint64_t>(settings.snapshot_after),
      .max_memory = settings.max_memory,
      .allocator = parts.allocator,
      .on_queue_changed = std::move(on_queue_changed),
      .time = parts.time,
  });
  if (!store) return tl::unexpected(store.error());
  return std::make_unique<Embedded>(std::move(*store));
}

}  // namespace mayfly::server
