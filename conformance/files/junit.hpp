#pragma once

#include <string>
#include <vector>

#include "runner/result.hpp"

namespace flipfold::conformance {

/// JUnit's XML: a suite for each target, and a test for each clause. Only a pass is shown as one.
std::string junit_of(const std::vector<TargetResult>& results, const std::string& replay_options);

}  // namespace flipfold::conformance
