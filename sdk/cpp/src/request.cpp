#include "request.h"

#include "base/json.h"

namespace mayfly::client {
namespace {

void append_json(Buffer& out, const SortKey& key) {
  if (key.number()) return json::append_number(out, *key.number());
  key.text() ? json::append_string(out, *key.text()) : out.append("null");
}

}  // namespace

Request::Request(const std::shared_ptr<detail::Core>& core, std::string_view command)
    : core_(core) {
  core_->draft().clear();
  word(command);
}

Request::Request(const Structure& structure, std::string_view verb)
    : Request(structure.core_, std::string(structure.family_).append(1, '.').append(verb)) {
  word(structure.name_);
}

Request& Request::option(std::string_view keyword, const Bound& bound) {
  if (!bound.key && bound.sort_key.is_none()) return *this;
  Buffer object;
  if (bound.key) {
    object.append("{\"key\":");
    json::append_string(object, *bound.key);
  }
  if (!bound.sort_key.is_none()) {
    object.append(bound.key ? ",\"sortKey\":" : "{\"sortKey\":");
    append_json(object, bound.sort_key);
  }
  object.append('}');
  return add(keyword, object.view());
}

void Request::word(const SortKey& key) {
  if (key.number()) return word(*key.number());
  Buffer json;
  append_json(json, key);
  word(json.view());
}

}  // namespace mayfly::client
