#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace mayfly::cluster {

// One Valkey node, as this gateway sees it.
struct NodeHealth {
  std::string address;
  bool primary = false;
  std::string problem;  // empty: none
  unsigned slots = 0;   // of its shard
  // A primary's: how many replicas a write can wait for, and whether it has some but none can.
  unsigned replicas = 0;
  bool unreplicated = false;
  std::int64_t memory_used = 0;
  std::int64_t max_memory = 0;  // 0: none
};

// Of the primaries together. There is no `most` unless each has one.
struct Memory {
  std::int64_t used = 0;
  std::optional<std::int64_t> most = 0;
};

inline Memory memory_of(std::span<const NodeHealth> nodes) {
  Memory sum;
  for (const NodeHealth& node : nodes) {
    if (!node.primary || node.slots == 0) continue;
    sum.used += node.memory_used;
    if (node.max_memory == 0) sum.most.reset();
    if (sum.most) *sum.most += node.max_memory;
  }
  return sum;
}

}  // namespace mayfly::cluster
