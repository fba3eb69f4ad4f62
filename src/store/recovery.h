#pragma once

#include <cstdint>
#include <optional>

#include "store/locked_engine.h"
#include "store/log.h"
#include "store/state_file.h"

namespace mayfly::store {

// The files that come before the log being written.
struct History {
  Generation first = 1;
  std::uint64_t bytes = 0;
  double bytes_per_memory = 1;  // the last snapshot's size over the memory that it stood for
};

struct Recovered {
  LogFile log;
  StateFile state;
  History history;
};

// Replays the directory into an empty engine, sets the clock, and readies the files for writing.
// On damage it throws before it has changed anything.
Recovered recover(Directory& directory, LockedEngine& shared);

// Deletes the logs and snapshots outside `first` to `last`.
void remove_other_generations(Directory& directory, Generation first, Generation last);

}  // namespace mayfly::store
