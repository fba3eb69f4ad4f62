#pragma once

#include <string_view>

#include "api/http/response.h"
#include "base/status.h"
#include "base/time.h"

namespace mayfly::http {

int code_of(Status status);

// Mayfly's own format, which is also that of a failed command in a batch.
void append_error(Buffer& out, Status status, std::string_view message, Millis retry_after);

// Open Cloud's format. `name` is its code, by default the one that goes with `response.code`.
void write_cloud_error(Response& response, const Error& error, std::string_view name = {});

}  // namespace mayfly::http
