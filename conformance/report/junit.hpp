#pragma once

#include <string>

#include "runner/run.hpp"

namespace flipfold::conformance {

/// JUnit's XML: a suite for each target, and a test for each clause. Only a pass is shown as one.
std::string junit_of(const ConformanceRun& run);

}  // namespace flipfold::conformance
