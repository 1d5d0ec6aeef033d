// Saying which clause a failure belongs to. A case has many features, and any clause's cases can
// stumble on any fault; but a case that has been shrunk keeps only the features that matter.
#pragma once

#include <string>

#include "judge/judge.hpp"

namespace flipfold::conformance {

/// The size of a user's type that asks the least of a kernel: a few whole words.
inline constexpr std::int64_t plain_user_size = 12;

/// The values that shrinking tries first. A fault that they show does not depend on the data.
Values plain_values(const Case& c);

/// Of the call's most particular option from spec/selection.md.
const char* clause_of_selection(const Case& c);

/// The id of the most particular clause that the case's features lean on.
std::string diagnose(const Case& c, const Judgement& judgement, int max_block_size);

/// The planner's name for the case's layout, with "_" for a space; or "empty" or "invalid".
std::string plan_kind(const Case& c);

/// The name of the case's path, which owes nothing to the planner; or "empty", "invalid", "custom"
/// or "group".
std::string path_kind(const Case& c);

}  // namespace flipfold::conformance
