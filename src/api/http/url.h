#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/http/request.h"
#include "base/arena.h"

namespace mayfly::http {

// `text` as one path segment or query value.
std::string percent_encoded(std::string_view text);
// The same, into room for three times its size. Returns the end.
char* put_percent_encoded(char* at, std::string_view text);

// Nothing if a `%` is not followed by two hex digits.
std::optional<std::string_view> decode_segment(std::string_view segment, Arena& arena);

// Appends each `name=value` of a query, decoded. False if an escape is malformed.
bool decode_query(std::string_view query, Arena& arena, std::vector<Field>& fields);

}  // namespace mayfly::http
