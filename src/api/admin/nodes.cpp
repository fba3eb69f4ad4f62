#include "api/admin/nodes.h"

#include "base/json_writer.h"

namespace mayfly::admin {
namespace {

void write_node(json::Writer& out, const cluster::NodeHealth& node) {
  out.object().key("address").string(node.address);
  out.key("role").string(node.primary ? "primary" : "replica").key("slots").integer(node.slots);
  out.key("replicas").integer(node.replicas).key("unreplicated").boolean(node.unreplicated);
  out.key("memory").integer(node.memory_used).key("maxMemory");
  node.max_memory == 0 ? out.null() : out.integer(node.max_memory);
  out.key("problem");
  node.problem.empty() ? out.null() : out.string(node.problem);
  out.end_object();
}

}  // namespace

void add_node_route(http::Routes& routes, std::function<std::vector<cluster::NodeHealth>()> nodes) {
  routes.add({.pattern = "/v1/admin/nodes",
              .summary = "Lists the Valkey nodes as this gateway sees them; none on one server.",
              .handler = [nodes = std::move(nodes)](http::Exchange& exchange) -> Task<> {
                json::Writer out(exchange.response.body);
                out.object().key("nodes").array();
                for (const cluster::NodeHealth& node : nodes()) write_node(out, node);
                out.end_array().end_object();
                return {};
              }});
}

}  // namespace mayfly::admin
