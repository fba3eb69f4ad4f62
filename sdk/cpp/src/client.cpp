#include "mayfly/client.h"

#include "base/json.h"
#include "request.h"

namespace mayfly::client {
namespace {

using namespace reply;

Budget budget_in(Reader& reader) {
  Budget budget;
  Arena arena;
  json::for_each_member(reader.next().text, arena, [&](auto name, auto value) {
    const auto number = json::read_number(value);
    if (!number) return;
    const auto figure = static_cast<std::int64_t>(*number);
    if (name == "users") budget.users = figure;
    if (name == "memoryUsed") budget.memory_used = figure;
    if (name == "memoryQuota") budget.memory_quota = figure;
    if (name == "unitsUsed") budget.units_used = figure;
    if (name == "unitsQuota") budget.units_quota = figure;
  });
  return budget;
}

StructureSummary::Kind kind(Reader& reader) {
  using enum StructureSummary::Kind;
  const std::string family = text(reader);
  return family == "HM" ? HashMap : family == "SM" ? SortedMap : Queue;
}

}  // namespace

std::string_view name_of(Status status) {
  switch (status) {
    case Status::TransformCallbackFailed:
      return "TransformCallbackFailed";
    case Status::UpdateConflict:
      return "UpdateConflict";
    case Status::RequestThrottled:
      return "RequestThrottled";
    default:
      return mayfly::name_of(static_cast<mayfly::Status>(status));
  }
}

Call<std::int64_t> Structure::size() const { return Request(*this, "SIZE").ask<integer>(); }

Call<std::int64_t> Structure::clear() const { return Request(*this, "CLEAR").change<integer>(); }

Client::Client(Options options) : core_(std::make_shared<detail::Core>(std::move(options))) {}

Client& Client::operator=(Client&& other) noexcept {
  Client taken(std::move(other));
  core_.swap(taken.core_);
  return *this;
}

Client::~Client() {
  if (core_) core_->close();
}

// These hold on to the core, since a callback may destroy the client.
std::size_t Client::poll(Seconds patience) { return std::shared_ptr(core_)->poll(patience); }

void Client::run() {
  for (const auto core = core_; !core->idle();) core->poll(kForever);
}

bool Client::idle() const { return core_->idle(); }

Call<Done> Client::ping() const { return Request(core_, "PING").ask<done>(); }

Call<std::int64_t> Client::report_users(std::string_view server, std::size_t players) const {
  return Request(core_, "MS.USERS").add(server, players).ask<integer>();
}

Call<Budget> Client::budget() const { return Request(core_, "MS.BUDGET").ask<budget_in>(); }

Call<Page<StructureSummary>> Client::structures(std::string_view prefix,
                                                const std::optional<std::string>& cursor) const {
  Request request(core_, "MS.LIST");
  if (!prefix.empty()) request.add("PREFIX", prefix);
  return request.option("CURSOR", cursor)
      .ask<page<record<StructureSummary, kind, text, integer, integer>>>();
}

Call<Done> Client::flush_scope() const { return Request(core_, "MS.FLUSH").change<done>(); }

}  // namespace mayfly::client
