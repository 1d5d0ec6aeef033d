#pragma once

#include "flipfold/device.hpp"
#include "judge/judge.hpp"

namespace flipfold::conformance {

/// Cuts the source of an exact sum or mean along a reduced dim, and adds the pieces on `device`, in
/// some order and by way of bytes and limbs. The result must have the reference's bits.
Judgement judge_in_parts(const Device& device, const Case& c);

}  // namespace flipfold::conformance
