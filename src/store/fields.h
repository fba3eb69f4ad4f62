#pragma once

#include <bit>
#include <cstring>
#include <string_view>

// Structs of 64-bit fields are stored as they lie in memory.
namespace mayfly::store {

static_assert(std::endian::native == std::endian::little);

template <class Fields>
std::string_view bytes_of(const Fields& fields) {
  return {reinterpret_cast<const char*>(&fields), sizeof fields};
}

template <class Fields>
Fields fields_in(std::string_view bytes) {
  Fields fields;
  std::memcpy(&fields, bytes.data(), sizeof fields);
  return fields;
}

}  // namespace mayfly::store
