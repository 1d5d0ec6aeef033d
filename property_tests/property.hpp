// Runs a RapidCheck search as a GoogleTest assertion.
//
// Runs repeat, because the seed is fixed. $FLIPFOLD_SEED chooses another, and $FLIPFOLD_EFFORT, in
// percent, scales the number of cases.
#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>

#include "generators/search.hpp"

namespace flipfold::conformance {

using Property = std::function<Judgement(const Case&)>;

/// Fails with the shrunk case unless every case passes, or if one of `clauses` does not exist.
/// Unsupported cases are let through only from a `target` that says it has no f64.
void check_property(std::initializer_list<std::string_view> clauses, const Target& target,
                    Search settings, const Property& property);

}  // namespace flipfold::conformance
