// Calls on one short, dense row in the host's memory, which take less time to do than to plan.
// Each gives the bits that its plan would. It returns false, and does nothing, for any other call.
// The arguments are checked already.
#pragma once

#include "core/recipe.hpp"
#include "core/reverse_plan.hpp"

namespace flipfold::detail::cpu {

bool try_small_reduce(const Recipe& recipe, const RawView& destination, const RawView& source);
bool try_small_reverse(const Flips& flips, const RawView& destination, const RawView& source);

}  // namespace flipfold::detail::cpu
