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

/// How a call's mask, weights and segments are made. All but the first are for its largest cases,
/// where there are too few to leave that to chance.
enum class SideChoice : std::uint8_t {
  drawn,
  dense,
  repeated,   ///< Along one reduced dim, if there are several.
  by_output,  ///< A mask leaves out all of the first output's terms, and none of the second's.
};

/// Those that mean something for the call's operator and type, and that the line declares.
Selections possible_selections(const Case& c, const Support& support);

/// The sets of them that are worth a case, after `first` if it has any that is possible.
std::vector<Selections> selection_sets(const Selections& possible, const Selections& first = {});

/// Adds those that the spec allows, to a call that has its shape and no layout of its destination.
/// `layouts` is for all that might need a compile.
void add_selections(Case& c, const Selections& wanted, Rng layouts, Rng& rng,
                    SideChoice choice = SideChoice::drawn);

/// Once the call has its data: puts NaNs among its terms, and harmful values under its mask.
void add_terms_to_leave_out(Case& c, Rng& rng);

}  // namespace flipfold::conformance
