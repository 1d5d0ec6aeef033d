// One part of a run on one worker.
#pragma once

#include <functional>

#include "runner/investigation.hpp"
#include "runner/schedule.hpp"

namespace flipfold::conformance {

struct Watcher {
  /// Asked before each case, from any thread.
  std::function<bool()> stops;
  /// Told a part's result so far after each new failure, from any thread.
  std::function<void(const TargetResult&)> fails;
  /// Told the run's result so far, its progress from 0 to 1 and the next part, from one thread at a
  /// time.
  std::function<void(const TargetResult&, double, const Part&)> starts;
};

/// The result has a row for each clause that a case or a fault belongs to. If the watcher stops it,
/// or it cannot go on, it has what was found until then, and counts a required part as unchecked.
TargetResult check_part(WorkerTarget& worker, const Part& part, const Selection& selection,
                        const Watcher& watcher, Confirmations& confirmed);

}  // namespace flipfold::conformance
