// The cases that do not leave a boundary to chance. They know no target's thresholds: they go
// through every short length, and around each power of two.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

/// The fixed sweep for a clause. With `lean`, for a target that compiles, it has fewer kinds of
/// call.
std::vector<Case> boundary_cases(std::string_view clause, bool lean);

/// Arrays of tens of millions of elements, whose extents depend on the seed.
std::vector<Case> large_cases(std::string_view clause, std::uint64_t seed);

/// Arrays just past 2^31 and 2^32, in elements and in bytes.
std::vector<Case> huge_cases(std::string_view clause);

}  // namespace flipfold::conformance
