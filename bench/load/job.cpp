#include "job.h"

#include <boost/json/parse.hpp>
#include <boost/json/value_to.hpp>

namespace mayfly::bench {
namespace {

using boost::json::value;

template <class T>
T field(const value& object, std::string_view name, const T& otherwise = {}) {
  const value* found = object.as_object().if_contains(name);
  return found ? boost::json::value_to<T>(*found) : otherwise;
}

Request read_request(const value& source, const Data& data) {
  Request request{.expect = field<std::string>(source, "expect"),
                  .times = field<std::size_t>(source, "times"),
                  .may_be_nil = field<bool>(source, "mayBeNil")};
  if (request.expect == "<value>") request.expect = data.value + "\r\n";
  for (const value& word : source.at("words").as_array()) {
    request.words.emplace_back(std::string_view(word.as_string()));
  }
  return request;
}

Data::Order order_named(std::string_view name) {
  if (name == "in turn") return Data::Order::InTurn;
  return name == "skewed" ? Data::Order::Skewed : Data::Order::Uniform;
}

}  // namespace

Job read_job(std::string_view json) {
  const value source = boost::json::parse(json);
  Job job{.port = field<std::uint16_t>(source, "port"),
          .key = field<std::string>(source, "key"),
          .certificate = field<std::string>(source, "certificate"),
          .http = field<bool>(source, "http"),
          .pids = field<std::vector<pid_t>>(source, "pids"),
          .settle = field(source, "settle", true),
          .data = {.items = field<std::uint64_t>(source, "items"),
                   .first_item = field<std::uint64_t>(source, "firstItem"),
                   .order = order_named(field<std::string>(source, "order")),
                   .value = field<std::string>(source, "value"),
                   .deadline = field<std::int64_t>(source, "deadline")},
          .connections = field<std::size_t>(source, "connections"),
          .pipeline = field<std::size_t>(source, "pipeline"),
          .seconds = field<double>(source, "seconds"),
          .count = field<std::uint64_t>(source, "count", UINT64_MAX),
          .rate = field<double>(source, "rate")};
  for (const value& steps : source.at("operations").as_array()) {
    Operation& operation = job.operations.emplace_back();
    for (const value& requests : steps.as_array()) {
      Step& step = operation.emplace_back();
      for (const value& request : requests.as_array()) {
        step.push_back(read_request(request, job.data));
      }
    }
  }
  return job;
}

}  // namespace mayfly::bench
