// One clause on one target: its examples, its boundaries, its random cases and its large ones.
#pragma once

#include <functional>

#include "runner/result.hpp"
#include "runner/selection.hpp"

namespace flipfold::conformance {

/// The result does not depend on which other clauses are run. It has a row for any other clause
/// that a fault turned out to belong to. If `stops` says so before a case, or it cannot go
/// on, it has what was found until then, and counts the clause as unchecked.
TargetResult check_clause(Target& target, const Clause& clause, const Selection& selection,
                          const std::function<bool()>& stops);

}  // namespace flipfold::conformance
