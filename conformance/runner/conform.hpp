// Holds one target to the spec, with several workers taking the parts of the run in turn.
#pragma once

#include "runner/check_part.hpp"

namespace flipfold::conformance {

/// The result is the same for any number of `jobs`, unless it depends on a clock or on earlier
/// calls.
TargetResult conform(WorkerTarget& target, const Selection& selection, int jobs,
                     const Watcher& watcher);

/// The result of a run that has checked nothing yet.
TargetResult unstarted(const WorkerTarget& target, const Selection& selection);

}  // namespace flipfold::conformance
