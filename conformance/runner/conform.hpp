// Holds one target to the spec, with several workers taking its clauses in turn.
#pragma once

#include <functional>

#include "runner/result.hpp"
#include "runner/selection.hpp"
#include "workers/worker_target.hpp"

namespace flipfold::conformance {

struct Watcher {
  /// Asked before each case, from any thread.
  std::function<bool()> stops;
  /// Told the result so far before each clause, from one thread at a time.
  std::function<void(const TargetResult&, const Clause&)> starts;
};

/// The result is the same for any number of `jobs`.
TargetResult conform(WorkerTarget& target, const Selection& selection, int jobs,
                     const Watcher& watcher);

/// The result of a run that has checked nothing yet.
TargetResult unstarted(const WorkerTarget& target, const Selection& selection);

}  // namespace flipfold::conformance
