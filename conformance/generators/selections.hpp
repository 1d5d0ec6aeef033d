// Giving a call a mask, weights, segments or indices, and terms that must be left out.
#pragma once

#include <vector>

#include "generators/rng.hpp"
#include "targets/support.hpp"

namespace flipfold::conformance {

/// Which of the options of spec/selection.md a call is to have.
struct Selections {
  bool where = false;
  bool skip_nan = false;
  bool weights = false;
  bool segments = false;
  bool indices = false;

  bool operator==(const Selections&) const = default;
};

/// Those that mean something for the call's operator and type, and that the line declares.
Selections possible_selections(const Case& c, const Support& support);

/// The sets of them that are worth a case, from the one that shows the most.
std::vector<Selections> selection_sets(const Selections& possible);

/// Adds those that the spec allows, to a call that has its shape and no layout of its destination.
/// `layouts` is for all that might need a compile.
void add_selections(Case& c, const Selections& wanted, Rng layouts, Rng& rng);

/// Once the call has its data: puts NaNs among its terms, and harmful values under its mask.
void add_terms_to_leave_out(Case& c, Rng& rng);

}  // namespace flipfold::conformance
