#pragma once

#include <vector>

#include "generators/focus.hpp"

namespace flipfold::conformance {

/// Cases that have one operator, type, layout and set of knobs, and differ in their long extents,
/// their data and their init. Call it inside a RapidCheck `gen::exec`.
std::vector<Case> draw_family(const Focus& focus, int cases, int max_block_size);

}  // namespace flipfold::conformance
