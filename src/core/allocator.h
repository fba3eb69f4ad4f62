#pragma once

#include <cstddef>

namespace mayfly::core {

// Where items and indexes get their memory. Blocks are aligned to 8 and lie below 2^48.
struct Allocator {
  void* (*allocate)(std::size_t bytes) = nullptr;
  void (*release)(void* block) = nullptr;
  std::size_t (*usable_size)(void* block) = nullptr;
};

}  // namespace mayfly::core
