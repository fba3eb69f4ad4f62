#include "policy/peers.h"

#include <algorithm>

#include "base/text.h"
#include "policy/system_map.h"

namespace mayfly::policy::peers {
namespace {

constexpr Millis kPatience = 2 * kSecond;
constexpr Millis kLookAgain = 20;
// The revision is this item's etag.
constexpr const char* kRevision = "revision";

SystemMap revisions(router::Router& router) { return {router, kRevision}; }
SystemMap processes(router::Router& router) {
  return {router, "processes", engine::Kind::SortedMap};
}

}  // namespace

Task<> announce_change(router::Router& router) {
  const Millis deadline = router.clock().now() + kPatience;
  co_await revisions(router).set(kRevision, "0", SystemMap::kForever);
  const auto wanted = co_await revision(router);
  const auto is_behind = [&](const SystemMap::Entry& process) {
    return read_unsigned(process.value) < *wanted;
  };
  while (wanted && router.clock().now() < deadline) {
    co_await router.sleep(kLookAgain);
    const auto living = co_await processes(router).all();
    if (!living || std::ranges::none_of(*living, is_behind)) break;
  }
}

Task<Expected<std::uint64_t>> revision(router::Router& router) {
  const auto item = co_await revisions(router).get(kRevision);
  co_return item.map([](const auto& found) { return found ? found->etag : 0; });
}

Task<Expected<>> acknowledge(router::Router& router, const std::string& process,
                             std::uint64_t revision) {
  return processes(router).set(process, std::to_string(revision), kPatience);
}

}  // namespace mayfly::policy::peers
