#pragma once

#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdlib>
#include <random>
#include <string>
#include <string_view>

#include "core/hash.h"
#include "core/heap.h"

namespace mayfly::core {

inline constexpr Budget kNoLimit = INT64_MAX;

class CoreTest : public ::testing::Test {
 protected:
  ~CoreTest() override { EXPECT_EQ(context.heap.used(), 0) << "memory was not given back"; }

  std::size_t below(std::size_t end) { return random() % end; }

  auto find(auto& items, std::string_view key) {
    return items.find(key, hash_of(key, items.hash_seed(context)));
  }

  // In many small slices.
  void dispose(auto& items) {
    for (Budget budget = 50; !items.dispose(context, budget);) budget = 50;
  }

  Context context{{std::malloc, std::free, malloc_usable_size}, 7};
  std::mt19937_64 random{1};
  Millis now = 1000;
};

}  // namespace mayfly::core
