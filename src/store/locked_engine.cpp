#include "store/locked_engine.h"

#include <random>

namespace mayfly::store {
namespace {

std::uint64_t random_seed() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

}  // namespace

LockedEngine::LockedEngine(const StoreOptions& options)
    : clock(*options.time),
      engine({.allocator = options.allocator,
              .max_memory = options.max_memory,
              .seed = random_seed(),
              .effects = options.data_dir.empty() ? nullptr : &effects,
              .on_queue_changed = options.on_queue_changed}) {}

}  // namespace mayfly::store
