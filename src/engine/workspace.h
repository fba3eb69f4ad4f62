#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "engine/lookahead.h"
#include "engine/result_codec.h"
#include "engine/scopes.h"
#include "engine/serials.h"

namespace mayfly::engine {

// All that an operation works with: the engine's state, and room that is reused for its result.
struct Workspace {
  explicit Workspace(EngineOptions options)
      : scopes(std::move(options)),
        serials(scopes.commons.options.seed),
        absent(core::HashMap(scopes.commons.hash_map_seed), {}, {}) {}

  Scopes scopes;
  Serials serials;
  std::string growth_refusal;
  Lookahead lookahead{scopes, serials};

  // What a piece that does not exist reads as.
  std::tuple<core::HashMap, core::SortedMap, core::Queue> absent;

  std::string text;
  Serials::IdRoom id{};
  core::ItemView item;
  std::vector<core::ItemView> items;
  std::vector<core::Item*> chosen;
  std::vector<StructureView> structures;
  std::vector<ScopeId> scope_ids;
  Buffer reply;
  ResultDecoder decoder;
};

}  // namespace mayfly::engine
