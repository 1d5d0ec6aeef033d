// A run's results, for a person.
#pragma once

#include <string>
#include <vector>

#include "runner/result.hpp"

namespace flipfold::conformance {

/// A table of clauses by targets, each finding that is not expected, and a line for each target.
/// `replay_options` go at the end of each replay line.
std::string summarise(const std::vector<TargetResult>& results,
                      const std::string& replay_options = "");

/// The foremost finding of a row that has any.
std::string describe(const ClauseResult& row, const TargetResult& result,
                     const std::string& replay_options);

std::string indented_log(const std::string& log);

std::string replay_command(const std::string& case_line, const std::string& target);

}  // namespace flipfold::conformance
