// Call templates: the shapes, layouts and options of a kernel's largest cases.
//
// A kernel in a whole library can pay for only a few large cases, each smaller than the last. So
// those are chosen and not drawn: each has as many features as do not hide one another's faults.
#pragma once

#include <cstdint>
#include <vector>

#include "generators/extents.hpp"
#include "generators/kernels.hpp"
#include "generators/options.hpp"
#include "generators/selections.hpp"

namespace flipfold::conformance {

/// Which of a kernel's sets of dims a case has.
enum class DimSet : std::uint8_t {
  fewest,     ///< The lowest rank.
  single,     ///< One named dim, as a range needs.
  split,      ///< One more named dim, so that its terms need not be one run.
  high_rank,  ///< Five dims or more.
  none,       ///< The empty list, or else as `fewest`.
};

struct CallTemplate {
  Proportions proportions;
  DimSet dims;
  Length length;
  std::vector<Feature> features;
  Form form = Form::into;  ///< If the target has it.
  /// The same shape is then called dense, which shows a plan that was cached by shape alone.
  bool is_repeated_dense = false;
  /// For a kernel that selects its terms: as many of these as it has.
  Selections selections = {};
  SideChoice sides = SideChoice::drawn;
};

/// From the case that shows the most faults, which is the largest.
std::vector<CallTemplate> call_templates(const Kernel& kernel);

}  // namespace flipfold::conformance
