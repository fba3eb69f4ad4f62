#pragma once

#include <compare>
#include <string>

#include "engine/piece_id.h"

namespace mayfly::observe {

struct Structure {
  static void fields(auto& self, auto field) {
    field("kind", self.kind);
    field("name", self.name);
  }
  auto operator<=>(const Structure&) const = default;
  bool holds(const engine::PieceId& piece) const {
    return kind == piece.kind && name == piece.name;
  }

  engine::Kind kind = engine::Kind::HashMap;
  std::string name;
};

}  // namespace mayfly::observe
