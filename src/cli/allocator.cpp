#include "cli/allocator.h"

#ifdef MAYFLY_MIMALLOC
#include <mimalloc.h>
#endif

namespace mayfly::cli {

engine::Allocator store_allocator() {
#ifdef MAYFLY_MIMALLOC
  // Transparent huge pages spare a large store most of its TLB misses. The first segment of each
  // thread keeps small pages, so a small server stays small. MIMALLOC_LARGE_OS_PAGES=0 overrides.
  mi_option_set_enabled_default(mi_option_large_os_pages, true);
  return {mi_malloc, mi_free, [](void* block) { return mi_usable_size(block); }};
#else
  return engine::system_allocator();
#endif
}

}  // namespace mayfly::cli
