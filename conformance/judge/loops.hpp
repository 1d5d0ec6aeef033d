// The judge of large cases: plain scalar loops, a hundred times as fast as the oracle. They share
// no code with the library, so no device is its own judge, and a property holds them to the oracle.
#pragma once

#include "oracle/comparison.hpp"

namespace flipfold::conformance {

/// Whether they know the call. Exact sums, `paired` and `finished` are the oracle's.
bool has_loops(const Case& c);

Comparison compare_by_loops(const Case& c, const Memory& before, const Memory& after,
                            std::span<const Convention> conventions);

}  // namespace flipfold::conformance
