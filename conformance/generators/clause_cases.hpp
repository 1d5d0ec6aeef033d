// The cases of one clause: its examples, its fixed sweep, its random cases and its large ones.
#pragma once

#include <vector>

#include "generators/kernel_cases.hpp"
#include "generators/level.hpp"
#include "oracle/clause.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

/// Each is bent to what the target declares. A fixed one that cannot be is left as it is, so that
/// it is counted as not run.
std::vector<ClauseCase> clause_cases(const Clause& clause, const Declaration& declared, Level level,
                                     const Rng& rng);

}  // namespace flipfold::conformance
