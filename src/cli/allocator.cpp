#include "cli/allocator.h"

#ifdef MAYFLY_MIMALLOC
#include <mimalloc.h>
#endif

namespace mayfly::cli {

engine::Allocator store_allocator() {
#ifdef MAYFLY_MIMALLOC
  // Huge pages stay off: they save a few percent of CPU, but each first touch stalls for
  // milliseconds in a virtual machine.
  // Giving a cleared store's memory back to the system would stall for as long.
  mi_option_set_enabled_default(mi_option_allow_decommit, false);
  return {mi_malloc, mi_free, [](void* block) { return mi_usable_size(block); }};
#else
  return engine::system_allocator();
#endif
}

}  // namespace mayfly::cli
