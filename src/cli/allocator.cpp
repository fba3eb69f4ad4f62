#include "cli/allocator.h"

#ifdef MAYFLY_MIMALLOC
#include <mimalloc.h>
#endif

namespace mayfly::cli {

engine::Allocator store_allocator() {
#ifdef MAYFLY_MIMALLOC
  // Transparent huge pages spare a large store most of its TLB misses. They waste a few MB, so
  // each thread's first two segments, 64 MB, keep small pages. MIMALLOC_LARGE_OS_PAGES=0 overrides.
  mi_option_set_enabled_default(mi_option_large_os_pages, true);
  mi_option_set_default(mi_option_eager_commit_delay, 2);
  return {mi_malloc, mi_free, [](void* block) { return mi_usable_size(block); }};
#else
  return engine::system_allocator();
#endif
}

}  // namespace mayfly::cli
