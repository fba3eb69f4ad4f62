#pragma once

#include "engine/engine.h"

namespace mayfly::cli {

// mimalloc, set up for a large store; under a sanitizer, the sanitizer's own.
engine::Allocator store_allocator();

}  // namespace mayfly::cli
