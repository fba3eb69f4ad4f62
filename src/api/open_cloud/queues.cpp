#include "api/open_cloud/call.h"
#include "api/open_cloud/resources.h"
#include "api/open_cloud/routes.h"
#include "base/json_writer.h"
#include "command/receipt.h"
#include "policy/session.h"

namespace mayfly::open_cloud {
namespace {

using command::Command;

Task<> add_item(http::Exchange& exchange) {
  Call call(exchange);
  const std::string_view data = call.body().given("data");
  if (data.empty()) call.fault("data is required, and may not be null");
  const Command add = call.command({"Q.ADD", exchange.request.parameter("queue"), data},
                                   {{"TTL", call.ttl()}, {"PRIORITY", call.number("priority")}});
  if (call.refused()) co_return;

  const engine::OwnedResult result = co_await exchange.session.call(add);
  if (call.failed(result)) co_return;
  append_item(exchange.response.body, structure_of(exchange, add),
              {result.text, add.op.value, add.op.sort_key, 0, result.deadline});
}

Command read_command(Call& call, std::string_view queue, Arena& arena) {
  std::string_view hide = call.seconds("invisibilityWindow", call.query("invisibilityWindow"));
  if (hide.empty()) {
    hide = call.query("invisibilityTimeoutSeconds");
    if (hide.ends_with('s')) hide = call.seconds("invisibilityTimeoutSeconds", hide);
  }
  const auto count = arena.keep(std::to_string(call.count("count", engine::kMaxItemsPerCall)));
  if (call.flag("allOrNothing"))
    return call.command({"Q.READ", queue, count, "ALL"}, {{"HIDE", hide}});
  return call.command({"Q.READ", queue, count}, {{"HIDE", hide}});
}

Task<> read_items(http::Exchange& exchange) {
  Call call(exchange);
  const Command read = read_command(call, exchange.request.parameter("queue"), exchange.arena);
  if (call.refused()) co_return;

  const engine::OwnedResult result = co_await exchange.session.call(read);
  if (call.failed(result)) co_return;
  if (result.items.empty()) {
    co_return call.not_found(read.op.all ? "the queue has too few visible items"
                                         : "the queue has no visible item");
  }
  // Roblox's schema, its service and older clients each have their own names.
  Buffer items;
  append_items(items, structure_of(exchange, read), result.items);
  const command::ReceiptText receipt(result);
  json::Writer out(exchange.response.body);
  out.object().key("id").string(receipt.view()).key("readId").string(receipt.view());
  for (const char* name : {"queueItems", "items", "data"}) out.key(name).raw(items.view());
  out.end_object();
}

Task<> discard_items(http::Exchange& exchange) {
  Call call(exchange);
  const std::string_view receipt = call.query_or_member("readId");
  if (receipt.empty()) call.fault("readId is required");
  const Command remove = call.command({"Q.REMOVE", exchange.request.parameter("queue"), receipt});
  if (call.refused()) co_return;
  call.failed(co_await exchange.session.call(remove));
}

}  // namespace

void add_queue_routes(http::Routes& routes) {
  using enum http::Method;
  using namespace command::right;
  constexpr std::string_view kItem = R"({"data":{"skill":1200},"priority":1,"ttl":"120s"})";
  routes.add({Post,
              MAYFLY_MEMORY_STORE "/queues/{queue}/items",
              http::Access::Key,
              {kQueueAdd},
              "Adds an item.",
              "",
              kItem,
              "Q.ADD",
              add_item});
  routes.add({Post,
              MAYFLY_MEMORY_STORE "/queues/{queue}/items:add",
              http::Access::Key,
              {kQueueAdd},
              "Adds an item, for older clients.",
              "",
              kItem,
              "Q.ADD",
              add_item});
  routes.add({Get,
              MAYFLY_MEMORY_STORE "/queues/{queue}/items:read",
              http::Access::Key,
              {kQueueDequeue},
              "Takes items and hides them; 404 if there are none.",
              "count=4&allOrNothing=false&invisibilityWindow=30s",
              "",
              "Q.READ",
              read_items});
  routes.add({Post,
              MAYFLY_MEMORY_STORE "/queues/{queue}/items:discard",
              http::Access::Key,
              {kQueueDiscard},
              "Deletes the items of a read.",
              "",
              R"({"readId":"1f"})",
              "Q.REMOVE",
              discard_items});
}

}  // namespace mayfly::open_cloud
