#include "api/http/errors.h"

#include "base/json_writer.h"

namespace mayfly::http {
namespace {

std::string_view cloud_name_of(int code) {
  switch (code) {
    case 403:
      return "PERMISSION_DENIED";
    case 404:
      return "NOT_FOUND";
    case 409:
      return "ABORTED";
    case 429:
      return "RESOURCE_EXHAUSTED";
    case 500:
      return "INTERNAL";
    case 503:
      return "UNAVAILABLE";
    default:
      return "INVALID_ARGUMENT";
  }
}

}  // namespace

int code_of(Status status) {
  switch (status) {
    case Status::Success:
      return 200;
    case Status::NoItemFound:
      return 404;
    case Status::DataUpdateConflict:
      return 409;
    case Status::InvalidRequest:
    case Status::InvalidExpirationTime:
    case Status::ItemValueSizeTooLarge:
      return 400;
    case Status::AccessDenied:
      return 403;
    case Status::InternalError:
      return 500;
    default:
      return 429;
  }
}

void append_error(Buffer& out, Status status, std::string_view message, Millis retry_after) {
  json::Writer writer(out);
  writer.object().key("error").string(name_of(status)).key("message").string(message);
  if (is_throttled(status)) {
    writer.key("retryAfter").number(static_cast<double>(retry_after) / kSecond);
  }
  writer.end_object();
}

void write_cloud_error(Response& response, const Error& error, std::string_view name) {
  const std::string message = std::string(name_of(error.status)) + ": " + error.message;
  json::Writer writer(response.body);
  writer.object();
  if (response.code == 401) {
    writer.key("errors").array().object().key("code").integer(0).key("message").string(message);
    writer.end_object().end_array();
  } else {
    if (name.empty()) name = cloud_name_of(response.code);
    writer.key("error").string(name).key("code").string(name).key("message").string(message);
  }
  writer.end_object();
}

}  // namespace mayfly::http
