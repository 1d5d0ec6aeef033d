// Judging by the Highway reference, for the properties of devices, for parity and for reproducers.
// A conformance run never does.
#pragma once

#include <vector>

#include "judge/judge.hpp"

namespace flipfold::conformance {

/// Whether it is a rounded sum or mean of real floats with no `init`, which `wide_sums` can judge.
bool is_plain_float_sum(const Case& c);

/// The reference's sums in f64, of the terms or of their magnitudes.
std::vector<double> wide_sums(const Case& c, const Memory& before, bool magnitudes);

/// Against the reference's bits, on one thread. Where the spec or a declared difference leaves
/// room, as it does in float sums, other bits are judged by the spec.
Judgement judge_by_reference(Target& target, const Case& c, const Memory& before);

/// What a valid call of any size may give, with the reference's result in its memory. Only a float
/// reduction has `outputs`.
Expectation expect_with_reference(const Case& c, const Memory& before);

}  // namespace flipfold::conformance
