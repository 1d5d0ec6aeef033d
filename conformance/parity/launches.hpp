// The launches that a case would get on a GPU that is only described. They need no device, and no
// memory for the arrays.
#pragma once

#include <vector>

#include "cases/case.hpp"
#include "device/launch.hpp"
#include "targets/ceiling/traffic.hpp"

namespace flipfold::conformance {

/// An H100 under CUDA.
const detail::device::Traits& h100();

struct PlannedCase {
  std::vector<detail::device::Launch> launches;
  /// The bytes of the two arrays' elements.
  std::int64_t read;
  std::int64_t written;
  Traffic traffic;
};

/// Each array's buffer starts on an aligned address. Refuses a case that is not a built-in call on
/// separate arrays or in place.
PlannedCase plan_case(const Case& c, const detail::device::Traits& traits = h100());

}  // namespace flipfold::conformance
