// What cases of exact sums and of work-groups need, and no others do. For use inside a RapidCheck
// `gen::exec`.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/focus.hpp"

namespace flipfold::conformance {

/// Plants pairs of huge terms that cancel, at several magnitudes, among the terms of a few outputs.
/// No compensated sum then knows what those come to.
void plant_cancelling_pairs(Case& c);

/// Cases with the operator and type of `recipe`, for one group of up to `max_size` work-items.
std::vector<Case> draw_group_family(const Case& recipe, const Focus& focus, int cases,
                                    std::int64_t max_size);

}  // namespace flipfold::conformance
