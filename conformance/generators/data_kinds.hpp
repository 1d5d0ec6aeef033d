// The kinds of data that bear on a call: those in which every element matters to the answer, those
// in which one needle decides it, and those that fill a narrow lane or counter.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

using Literals = std::vector<std::string>;

struct DataKind {
  std::string_view clause;
  /// How many cards it has in a deck. One that shows many faults at once has several.
  int weight = 1;
  /// What the array is filled with, in a short cycle. If it is empty, `values` fills the array.
  Literals hay = {};
  /// Each output gets one of these sets of needles among its terms.
  std::vector<Literals> needles = {};
  Values values = Values::random;
  /// The cycle has each of the hay's values with both signs, so that the total stays small.
  bool cancels = false;
};

/// They depend on the call's operator, types, map and number of terms. Those that show the most
/// faults at once come first, as do such sets of needles, for the few cases that are very large.
std::vector<DataKind> data_kinds(const Case& c);

}  // namespace flipfold::conformance
