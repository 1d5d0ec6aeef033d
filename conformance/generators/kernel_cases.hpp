// The cases of one declared kernel: a sweep of lengths, pairs of knobs, and then arrays of every
// size, each with options and data that bear on it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "generators/order.hpp"

namespace flipfold::conformance {

/// What one kernel may cost. No clock comes into it, so a seed gives the same cases everywhere.
struct Budget {
  double seconds = 0;  ///< Of one core, as `cost_of` reckons them.
  double seconds_per_call = 0;
  std::int64_t largest = 0;      ///< About the most terms or outputs in a case.
  std::int64_t least_cases = 0;  ///< So that each form has some evidence, however few the seconds.
  /// For a target that compiles: how many sets of options and short extents, and how many pairs of
  /// knobs. Otherwise both are 0, which is no limit.
  std::int64_t kinds_of_call = 0;
  std::int64_t knob_pairs = 0;
  /// Where no other kernel would add to a clause's evidence: the least that one with any is to
  /// have.
  std::int64_t least_for_a_clause = 0;
};

/// The memory that its views span.
double bytes_of(const Case& c);

/// About the seconds that it takes to build a case, have it run at NumPy's speed, and judge it.
double cost_of(const Case& c, const Budget& budget);

/// False if none of its cases is for that clause, which saves a filtered run from making them.
bool may_check(const Kernel& kernel, std::string_view clause);

/// The small ones come first. The target declares each of them.
std::vector<ClauseCase> kernel_cases(const Kernel& kernel, const Budget& budget, const Rng& rng);

}  // namespace flipfold::conformance
