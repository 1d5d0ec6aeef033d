// Runs a RapidCheck search as a GoogleTest assertion.
//
// Runs repeat, because the seed is fixed. $FLIPFOLD_SEED chooses another, and $FLIPFOLD_EFFORT, in
// percent, scales the number of cases.
#pragma once

#include <initializer_list>
#include <string_view>

#include "generators/search.hpp"
#include "generators/shrink.hpp"

namespace flipfold::conformance {

/// Fails with the shrunk case unless every case passes, or if one of `clauses` does not exist.
/// Unsupported cases are let through only from a `target` that says it has no f64.
void check_property(std::initializer_list<std::string_view> clauses, const Target& target,
                    Search settings, const Trial& property);

/// $FLIPFOLD_EFFORT, or 100.
int effort();

/// For a test that lists its cases: whether this one is in the share that the effort asks for.
bool is_sampled(const Case& c);

}  // namespace flipfold::conformance
