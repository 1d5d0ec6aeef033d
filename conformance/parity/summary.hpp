#pragma once

#include <string>
#include <vector>

#include "flipfold/device.hpp"
#include "parity/case_timings.hpp"

namespace flipfold::conformance {

/// For a terminal: a table of the cases timed on one device, each target's means, and any sweeps.
std::string summarise(const DeviceInfo& device, const std::vector<CaseTimings>& cases_timed);

}  // namespace flipfold::conformance
