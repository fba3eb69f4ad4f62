#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "observe/structure.h"

namespace mayfly::observe {

// Counts that are exact in a quiet scope, and estimated from samples in a busy one.
struct Counts {
  static void fields(auto& self, auto field) {
    field("samples", self.samples);
    field("requests", self.requests);
    field("units", self.units);
    field("writeUnits", self.write_units);
    field("failures", self.failures);
    field("polls", self.polls);
    field("emptyPolls", self.empty_polls);
    field("taken", self.taken);
    field("settled", self.settled);
    field("updates", self.updates);
    field("conflicts", self.conflicts);
    field("stores", self.stores);
    field("longStores", self.long_stores);
  }
  void add(const Counts& more);
  // One sample that stands for thousands of requests says nothing about its own key.
  bool reliable() const { return samples == requests || samples >= 20; }

  std::int64_t samples = 0;
  std::int64_t requests = 0;
  std::int64_t units = 0;
  std::int64_t write_units = 0;
  std::int64_t failures = 0;
  std::int64_t polls = 0;  // queue reads that do not wait
  std::int64_t empty_polls = 0;
  std::int64_t taken = 0;    // queue items that reads hid
  std::int64_t settled = 0;  // queue items removed, released or cancelled
  std::int64_t updates = 0;  // compare-and-sets
  std::int64_t conflicts = 0;
  std::int64_t stores = 0;       // values written with a TTL
  std::int64_t long_stores = 0;  // with one over a day
};

// One command, standing for `counts.requests` of them.
struct Sample {
  engine::Kind kind;
  std::string_view name;
  std::string_view key;  // empty in a queue, and for commands on a whole structure
  std::int64_t value_bytes;
  Counts counts;
};

// How a structure, or one key of it, was used.
struct Use {
  static void fields(auto& self, auto field) {
    field("structure", self.structure);
    field("key", self.key);
    field("counts", self.counts);
    field("largestValue", self.largest_value);
    field("peakUnits", self.peak_units);
    field("peakWriteUnits", self.peak_write_units);
  }

  Structure structure;
  std::string key;  // for a whole structure: that of its largest value
  Counts counts;
  std::int64_t largest_value = 0;
  std::int64_t peak_units = 0;  // in the busiest minute
  std::int64_t peak_write_units = 0;
};

// The busiest structures and keys of a scope, busiest first.
struct Activity {
  static constexpr std::size_t kStructures = 50;
  static constexpr std::size_t kKeys = 20;

  static void fields(auto& self, auto field) {
    field("structures", self.structures);
    field("keys", self.keys);
  }
  // More of the same minute.
  void add(const Activity& more);

  std::vector<Use> structures;
  std::vector<Use> keys;
};

// Finds the busiest structures and keys in bounded memory, by forgetting the quietest when full.
class ActivityTable {
 public:
  void add(const Sample& sample);
  void add(const Activity& activity);
  bool empty() const { return structures_.empty(); }
  Activity busiest() const;

 private:
  using Table = std::unordered_map<std::string, Use>;

  Use& find(Table& table, engine::Kind kind, std::string_view name, std::string_view key);

  Table structures_;
  Table keys_;
  std::string id_;
};

}  // namespace mayfly::observe
