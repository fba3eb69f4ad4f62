#include "engine/result.h"

#include "base/buffer.h"

namespace mayfly::engine {
namespace {

template <class T>
std::span<T> copy_to(char*& at, std::span<const T> borrowed) {
  static_assert(alignof(T) == 8, "arrays of any of these must be able to follow one another");
  T* first = reinterpret_cast<T*>(std::exchange(at, at + borrowed.size_bytes()));
  return {first, std::uninitialized_copy(borrowed.begin(), borrowed.end(), first)};
}

void move_text_to(char*& at, std::string_view& text) {
  char* first = std::exchange(at, Buffer::put(at, text));
  text = {first, text.size()};
}

}  // namespace

OwnedResult::OwnedResult(const Result& borrowed) : Result(borrowed) { copy_borrowed(true); }

OwnedResult::OwnedResult(const Error& error)
    : OwnedResult(Result{.status = error.status, .text = error.message}) {}

OwnedResult::OwnedResult(const Result& merged, std::vector<std::vector<OwnedResult>> sources)
    : Result(merged), sources_(std::move(sources)) {
  copy_borrowed(false);
}

void OwnedResult::copy_borrowed(bool with_item_bytes) {
  std::size_t size =
      items.size_bytes() + structures.size_bytes() + scopes.size_bytes() + text.size();
  for (const core::ItemView& item : items.first(with_item_bytes ? items.size() : 0)) {
    size += item.key.size() + item.value.size() + item.sort_key.text.size();
  }
  for (const StructureView& structure : structures) size += structure.name.size();
  if (size == 0) return;

  copies_ = std::make_unique_for_overwrite<char[]>(size);
  char* at = copies_.get();
  const auto own_items = copy_to(at, items);
  const auto own_structures = copy_to(at, structures);
  scopes = copy_to(at, scopes);
  move_text_to(at, text);
  for (core::ItemView& item : own_items.first(with_item_bytes ? items.size() : 0)) {
    move_text_to(at, item.key);
    move_text_to(at, item.value);
    move_text_to(at, item.sort_key.text);
  }
  for (StructureView& structure : own_structures) move_text_to(at, structure.name);
  items = own_items;
  structures = own_structures;
}

}  // namespace mayfly::engine
