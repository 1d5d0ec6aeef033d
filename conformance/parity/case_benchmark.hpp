// Checks and times one case: flipfold, its peers and the ceiling, on one device after another.
#pragma once

#include <string>

#include "parity/case_timings.hpp"
#include "parity/device_targets.hpp"
#include "parity/result_check.hpp"
#include "targets/ceiling/traffic.hpp"

namespace flipfold::conformance {

class CaseBenchmark {
 public:
  /// Makes the case's data, and stages it in `arrays`, which every worker shares. Throws
  /// InvalidArgument if the call is invalid.
  CaseBenchmark(std::string case_line, SharedArrays& arrays);

  /// Gives the data to every target at once. Nothing is timed meanwhile.
  void hand_out(const std::vector<DeviceTargets>& by_device);
  CaseTimings time_on(const DeviceTargets& on_device, int rounds, bool sweep);

 private:
  /// Has the target make the call, which stays loaded, and judges the result.
  Entry check(WorkerTarget& target, const Case& c);
  std::vector<Message> ceiling_ways(Entry& ceiling, WorkerTarget& device) const;

  std::string line_;
  Case case_;
  Memory memory_;
  Traffic traffic_;
  SharedArrays& arrays_;
  std::optional<ResultCheck> result_check_;
  Block result_;
};

}  // namespace flipfold::conformance
