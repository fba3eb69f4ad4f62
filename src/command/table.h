#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "command/rights.h"
#include "engine/operation.h"

namespace mayfly::command {

struct Argument;

// How a result is laid out as a reply; reply.h has each.
enum class Shape : std::uint8_t {
  Ok,
  Count,
  CountIfDone,
  Done,
  Number,
  Text,
  Json,
  Value,
  ValueAndSortKey,
  Item,
  CompareSet,
  Page,
  Range,
  Around,
  Read,
  Peek,
  Structures,
};

// Commands that policy answers, because they are about a universe's users and quotas.
enum class Housekeeping : std::uint8_t { None, Users, Budget };

// One row of the command table.
struct Spec {
  std::string_view name;
  engine::Kind kind;
  engine::Verb verb;
  std::span<const Argument* const> arguments;  // positional ones first
  Shape shape;
  Needs needs;
  std::string_view units;
  std::string_view summary;
  std::string_view reply;
  std::string_view example;  // valid arguments, separated by spaces
  Housekeeping housekeeping = Housekeeping::None;
};

// Every command but ONCE, which wraps another.
std::span<const Spec> table();

// In any letter case. Null if there is none.
const Spec* find(std::string_view name);

// Such as `map key json [TTL seconds]`.
std::string syntax_of(const Spec& spec);

// Whether a command can change stored data.
bool writes(const Spec& spec);

}  // namespace mayfly::command
