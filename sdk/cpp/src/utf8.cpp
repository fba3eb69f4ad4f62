// In place of the server's, which is faster but would make a game depend on simdjson.
#include "base/utf8.h"

#include <boost/locale/encoding_utf.hpp>

namespace mayfly {

// The conversion leaves out whatever is not valid.
bool is_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.begin(), text.end()) == text;
}

}  // namespace mayfly
