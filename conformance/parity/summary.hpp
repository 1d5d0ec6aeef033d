#pragma once

#include <string>
#include <vector>

#include "flipfold/device.hpp"
#include "parity/contest.hpp"

namespace flipfold::conformance {

/// For a terminal: a table of the contests on one device, each target's means, and any sweeps.
std::string summarise(const DeviceInfo& device, const std::vector<Contest>& contests);

}  // namespace flipfold::conformance
