#pragma once

#include <string>
#include <string_view>
#include <tuple>

#include "engine/operation.h"

namespace mayfly::router {

// Names a structure in an ordered map, which key_of() can search without a copy.
using StructureKey = std::tuple<engine::ScopeId, engine::Kind, std::string>;

inline std::tuple<engine::ScopeId, engine::Kind, std::string_view> key_of(
    const engine::PieceId& piece) {
  return {piece.scope, piece.kind, piece.name};
}

}  // namespace mayfly::router
