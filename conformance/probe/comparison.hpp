// Comparing the bits of calls, so that chance is never taken for a cause.
#pragma once

#include "probe/specimen.hpp"

namespace flipfold::conformance {

/// Thrown wherever one call is found to give other bits the next time.
struct DoesNotRepeat {
  Difference difference;
};

/// Makes the same call again, this many times.
void require_repeats(Specimen& specimen, const Results& first, std::int64_t times);

/// Two outputs with one row and other bits, once each call is known to repeat.
Difference confirmed(Specimen& specimen, const Results& a, std::int64_t of_a, const Results& b,
                     std::int64_t of_b);

/// How many calls of this size are cheap, from `least` to `most`.
std::int64_t affordable_calls(const Case& c, std::int64_t least, std::int64_t most);

}  // namespace flipfold::conformance
