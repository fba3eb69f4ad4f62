#include "api/http/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

namespace mayfly::http {

Gunzip::Gunzip() : stream_(std::make_unique<z_stream>()) {
  constexpr int kGzipOnly = 16;
  if (inflateInit2(stream_.get(), MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(stream_.get()); }

bool Gunzip::write(std::string_view bytes, Buffer& out, std::size_t limit) {
  constexpr uInt kStep = 16 << 10;
  z_stream& stream = *stream_;
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  // Output that is held back for lack of room always has the stream's trailer behind it.
  while (stream.avail_in != 0 && out.size() <= limit) {
    stream.next_out = reinterpret_cast<Bytef*>(out.prepare(kStep));
    stream.avail_out = kStep;
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    out.commit(reinterpret_cast<char*>(stream.next_out));
    at_end_ = outcome == Z_STREAM_END;
    if (!at_end_ && outcome != Z_OK) return false;
    if (at_end_) inflateReset(&stream);  // another member may follow
  }
  return true;
}

}  // namespace mayfly::http
