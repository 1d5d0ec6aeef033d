// Groups the targets of a benchmark by device.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "targets/worker_target.hpp"

namespace flipfold::conformance {

/// The targets on one device, with flipfold's first. There is at least one.
struct DeviceTargets {
  std::vector<WorkerTarget*> targets;

  const DeviceInfo& device() const { return targets.front()->device(); }
};

struct BenchmarkTargets {
  std::vector<std::unique_ptr<WorkerTarget>> targets;
  /// Each target that would have joined but cannot, with the reason.
  std::vector<std::pair<std::string, std::string>> absent;

  std::vector<DeviceTargets> by_device() const;
};

/// The named targets, or else every device. Unless `only` is set, an adapter brings flipfold on its
/// device, and each device brings its bundled peers if none of those is named. Throws
/// DeviceNotFound for a named target that is not there, and InvalidArgument for one that is
/// emulated.
BenchmarkTargets line_up(const std::vector<std::string>& names, bool only,
                         const WorkerOptions& options);

}  // namespace flipfold::conformance
