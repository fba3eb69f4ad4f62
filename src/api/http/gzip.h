#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/buffer.h"

struct z_stream_s;

namespace mayfly::http {

// Decompresses gzip as it arrives.
class Gunzip {
 public:
  Gunzip();
  ~Gunzip();

  // Appends what `bytes` stand for, and stops as soon as `out` holds more than `limit`. False if
  // they are not gzip.
  bool write(std::string_view bytes, Buffer& out, std::size_t limit);

  // Whether the bytes so far end where a gzip stream may.
  bool at_end() const { return at_end_; }

 private:
  std::unique_ptr<z_stream_s> stream_;
  bool at_end_ = true;
};

}  // namespace mayfly::http
