#pragma once

#include <cstdint>

#include "cases/memory.hpp"

namespace flipfold::conformance {

/// The bytes that a case cannot avoid moving. A view with gaps counts the cache lines it touches.
struct Traffic {
  std::int64_t read = 0;
  std::int64_t written = 0;
  bool in_place = false;  ///< The bytes that are written are those that were read.

  std::int64_t total() const { return read + written; }
};

Traffic traffic_of(const Case& c, const Memory& memory);

}  // namespace flipfold::conformance
