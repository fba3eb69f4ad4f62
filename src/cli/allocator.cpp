#include "cli/allocator.h"

#ifdef MAYFLY_MIMALLOC
#include <mimalloc.h>
#endif

namespace mayfly::cli {

engine::Allocator store_allocator() {
#ifdef MAYFLY_MIMALLOC
  return {mi_malloc, mi_free, [](void* block) { return mi_usable_size(block); }};
#else
  return engine::system_allocator();
#endif
}

}  // namespace mayfly::cli
