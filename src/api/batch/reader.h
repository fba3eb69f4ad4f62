#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/arena.h"
#include "base/status.h"
#include "command/command.h"

namespace mayfly::batch {

// Under the 30 s at which Roblox's HttpService and many proxies give up.
inline constexpr Millis kLongestWait = 25 * kSecond;
inline constexpr std::size_t kMaxCommands = 2000;
inline constexpr std::string_view kTooManyCommands =
    "the batch is over the limit of 2,000 commands";

// The commands of `{"commands": [[word, ...], ...]}`, which borrow from `body` and `arena`. One
// that is at fault is refused by itself, unless the body's syntax leaves unclear where it ends.
// An `idempotency_key` gives each command a token.
Expected<std::span<command::Command>> read(std::string_view body, std::string_view idempotency_key,
                                           Arena& arena);

}  // namespace mayfly::batch
