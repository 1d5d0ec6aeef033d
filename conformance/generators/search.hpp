// Random cases from RapidCheck. `flipfold conform` and the properties both draw them here.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "generators/focus.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {

struct Search {
  Focus focus;
  std::uint64_t seed = 0;
  /// On a device, compiling is the cost. So cases come in families that mostly share their kernels.
  int families = 0;
  int cases_per_family = 1;
};

/// Cases that a target with these declarations supports, and that still have what the focus is on.
/// There are none if it has nothing of the kind.
std::vector<Case> draw_cases(const Search& settings, std::span<const Support> supports);

}  // namespace flipfold::conformance
