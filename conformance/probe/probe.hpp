// Finds out, from outside, what changes the bits of a target's reduction. docs/probe.md is the
// manual.
#pragma once

#include <string>
#include <vector>

#include "probe/probe_result.hpp"
#include "targets/worker_target.hpp"

namespace flipfold::conformance {

struct ProbeOptions {
  double seconds;
  /// Leaves out the questions of layout, of the accumulator and of the chain.
  bool batch_only;
};

/// Rows as a model's last layer and its norms have them, and the columns of a gradient.
std::vector<std::string> default_probe_lines();

/// Whether the target declares the case, in any form that means the same.
bool can_probe(WorkerTarget& target, const Case& c);

/// The line has passed `check_can_probe`.
ProbeResult probe(WorkerTarget& target, const std::string& line, const ProbeOptions& options);

}  // namespace flipfold::conformance
