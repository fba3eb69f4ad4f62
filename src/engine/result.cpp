#include "engine/result.h"

#include <algorithm>

namespace mayfly::engine {
namespace {

template <class T>
std::span<T> copy_of(std::span<const T> borrowed, Arena& arena) {
  if (borrowed.empty()) return {};
  const std::span<T> copy = arena.make<T>(borrowed.size());
  std::copy(borrowed.begin(), borrowed.end(), copy.begin());
  return copy;
}

}  // namespace

OwnedResult::OwnedResult(const Result& borrowed) : Result(borrowed) {
  if (text.empty() && items.empty() && structures.empty() && scopes.empty()) return;
  arena_ = std::make_unique<Arena>();
  text = arena_->keep(text);
  scopes = copy_of(scopes, *arena_);

  const auto own_items = copy_of(items, *arena_);
  for (core::ItemView& item : own_items) {
    item.key = arena_->keep(item.key);
    item.value = arena_->keep(item.value);
    item.sort_key.text = arena_->keep(item.sort_key.text);
  }
  items = own_items;

  const auto own_structures = copy_of(structures, *arena_);
  for (StructureView& structure : own_structures) structure.name = arena_->keep(structure.name);
  structures = own_structures;
}

OwnedResult::OwnedResult(const Error& error)
    : OwnedResult(Result{.status = error.status, .text = error.message}) {}

}  // namespace mayfly::engine
