#include "api/http/errors.h"
#include "api/open_cloud/call.h"
#include "api/open_cloud/maps.h"
#include "api/open_cloud/resources.h"
#include "base/text.h"
#include "policy/session.h"

namespace mayfly::open_cloud {
namespace {

using command::Command;
using engine::Kind;

constexpr std::string_view kNoSuchItem = "the map has no item with this id";
constexpr std::string_view kOtherEtag = "the item does not have this etag";

// In JSON, or empty.
std::string_view read_sort_key(Call& call, Kind kind) {
  const std::string_view number = call.number("numericSortKey");
  const std::string_view text = call.body().given("stringSortKey");
  if (!text.empty() && !text.starts_with('"')) call.fault("stringSortKey must be a string");
  if (!number.empty() && !text.empty()) {
    call.fault("an item has a numericSortKey or a stringSortKey, not both");
  }
  if (kind == Kind::HashMap && !(number.empty() && text.empty())) {
    call.fault("a hash map item has no sort key");
  }
  return number.empty() ? text : number;
}

// Etags are opaque to clients, so text that is no etag is a mismatch and not a malformed request.
std::optional<std::uint64_t> read_etag(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const std::uint64_t etag = read_unsigned(text).value_or(0);
  return etag == 0 ? UINT64_MAX : etag;
}

// Writes an absent item.
Command compare_set(Call& call, const http::Request& request, Kind kind, std::string_view id,
                    std::string_view value, std::string_view ttl) {
  return call.command(
      {kind == Kind::HashMap ? "HM.CAS" : "SM.CAS", request.parameter("map"), id, "0", value},
      {{"TTL", ttl}, {"SORTKEY", read_sort_key(call, kind)}});
}

std::string_view item_command(Kind kind) { return kind == Kind::HashMap ? "HM.ITEM" : "SM.ITEM"; }

void respond(http::Exchange& exchange, const Command& command, const core::ItemView& item) {
  append_item(exchange.response.body, structure_of(exchange, command), item);
}

core::ItemView written_by(const Command& write, const engine::Result& result) {
  return {write.op.key, write.op.value, write.op.sort_key, result.etag, result.deadline};
}

// What a PATCH changes.
struct Patch {
  // The write that applies it to `old`, which may be null.
  Command over(const core::ItemView* old) const {
    Command command = write;
    if (old == nullptr) return command;
    command.op.etag = old->etag;
    if (!has_value) command.op.value = old->value;
    if (!has_ttl) command.op.ttl = engine::kKeepTtl;
    if (write.op.sort_key == core::SortKey{}) command.op.sort_key = old->sort_key;
    return command;
  }

  // Whether nothing of the old item matters.
  bool replaces_all() const {
    const bool is_hashed = write.op.piece.kind == Kind::HashMap;
    return has_value && has_ttl && !etag && (is_hashed || write.op.sort_key != core::SortKey{});
  }

  Command write;
  bool has_value = false;
  bool has_ttl = false;
  bool allow_missing = false;
  std::optional<std::uint64_t> etag;
};

Patch read_patch(Call& call, const http::Request& request, Kind kind) {
  const std::string_view value = call.body().raw("value");
  const std::string_view ttl = call.ttl();
  Patch patch{
      .write = compare_set(call, request, kind, request.parameter("id"),
                           value.empty() ? "null" : value, ttl),
      .has_value = !value.empty(),
      .has_ttl = !ttl.empty(),
      .allow_missing = call.flag("allowMissing"),
      .etag = read_etag(call.query_or_member("etag")),
  };
  // Its words do not say what is written, so no token can stand for it.
  patch.write.words_hash = {};
  return patch;
}

// False: the response says why not.
bool applies(const Patch& patch, const core::ItemView* old, Call& call, http::Exchange& exchange) {
  if (old == nullptr && !patch.allow_missing) {
    call.not_found(kNoSuchItem);
  } else if (patch.etag && (old == nullptr || old->etag != *patch.etag)) {
    exchange.fail({Status::DataUpdateConflict, std::string(kOtherEtag)});
  } else if (old == nullptr && !patch.has_value) {
    exchange.fail({Status::InvalidRequest, "value is required to create an item"});
  } else {
    return true;
  }
  return false;
}

}  // namespace

Task<> create_item(http::Exchange& exchange, Kind kind) {
  Call call(exchange);
  const std::string_view id = call.query_or_member("id");
  const std::string_view value = call.body().raw("value");
  if (id.empty()) call.fault("id is required");
  if (value.empty()) call.fault("value is required");
  Command write = compare_set(call, exchange.request, kind, id, value, call.ttl());
  write.op.standalone = true;
  if (call.refused()) co_return;

  const engine::OwnedResult result = co_await exchange.session.call(write);
  if (result.status == Status::DataUpdateConflict) {
    exchange.response.code = http::code_of(result.status);
    http::write_cloud_error(exchange.response, {result.status, "the map has an item with this id"},
                            "ALREADY_EXISTS");
  } else if (!call.failed(result)) {
    respond(exchange, write, written_by(write, result));
  }
}

Task<> get_item(http::Exchange& exchange, Kind kind) {
  Call call(exchange);
  Command read = call.command(
      {item_command(kind), exchange.request.parameter("map"), exchange.request.parameter("id")});
  if (call.refused()) co_return;

  const engine::OwnedResult result = co_await exchange.session.call(read);
  if (call.failed(result)) co_return;
  if (result.items.empty()) co_return call.not_found(kNoSuchItem);
  respond(exchange, read, result.items[0]);
}

Task<> update_item(http::Exchange& exchange, Kind kind) {
  constexpr int kMostTries = 100;
  Call call(exchange);
  Patch patch = read_patch(call, exchange.request, kind);
  if (call.refused()) co_return;

  // In a hash map an update costs a read too, which a limit on the key has to see.
  const bool costs_a_read = kind == Kind::HashMap;
  const bool limits_reads = exchange.session.limits().key_read_units != engine::kUnlimited;
  if (patch.replaces_all() && !(costs_a_read && limits_reads)) {
    patch.write.op.verb = engine::Verb::Set;
    patch.write.op.count = costs_a_read ? 1 : 0;
    if (!patch.allow_missing) patch.write.op.condition = engine::Condition::IfPresent;
    const engine::OwnedResult result = co_await exchange.session.call(patch.write);
    if (call.failed(result)) co_return;
    if (!result.done) co_return call.not_found(kNoSuchItem);
    co_return respond(exchange, patch.write, written_by(patch.write, result));
  }

  const Command read{
      .spec = command::find(item_command(kind)),
      .needs = patch.write.needs,
      .flags = patch.write.flags,
      .op = {.verb = engine::Verb::Get, .piece = patch.write.op.piece, .key = patch.write.op.key}};
  engine::OwnedResult latest = co_await exchange.session.call(read);
  if (call.failed(latest)) co_return;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const core::ItemView* old = latest.items.empty() ? nullptr : latest.items.data();
    if (!applies(patch, old, call, exchange)) co_return;
    const Command write = patch.over(old);
    engine::OwnedResult result = co_await exchange.session.call(write);
    if (result.done) {
      // A key that may only write is shown only what it has sent.
      const bool may_read = read.spec->needs.met_by(exchange.session.key().rights);
      co_return respond(exchange, write, written_by(may_read ? write : patch.write, result));
    }
    if (result.status != Status::DataUpdateConflict && call.failed(result)) co_return;
    latest = std::move(result);
  }
  exchange.fail({Status::DataUpdateConflict, "other writers kept changing the item"});
}

Task<> delete_item(http::Exchange& exchange, Kind kind) {
  Call call(exchange);
  const auto etag = read_etag(call.query("etag"));
  const std::string etag_word = etag ? std::to_string(*etag) : "";
  Command remove =
      call.command({kind == Kind::HashMap ? "HM.DEL" : "SM.DEL", exchange.request.parameter("map"),
                    exchange.request.parameter("id")},
                   {{"ETAG", etag_word}});
  if (call.refused()) co_return;

  const engine::OwnedResult result = co_await exchange.session.call(remove);
  if (!call.failed(result) && result.count == 0) call.not_found(kNoSuchItem);
}

}  // namespace mayfly::open_cloud
