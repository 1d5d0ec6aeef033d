// A run's results, for a person.
#pragma once

#include <string>
#include <vector>

#include "runner/run.hpp"

namespace flipfold::conformance {

/// A table of clauses by targets, the cases judged for each operator and type, each fault that is
/// not expected, and a line for each target.
std::string summarise(const ConformanceRun& run);

/// The faults of a row that are as serious as its foremost, and as expected or not.
std::vector<const Finding*> faults_to_show(const ClauseResult& row);

/// Those faults, each with its replay line. `replay_options` go at the end of that.
std::string describe(const ClauseResult& row, const TargetResult& result,
                     const std::string& replay_options);

/// Why a failure's case may pass by itself. Empty if it will not.
std::string describe(Recurrence recurrence);

/// As in "ops: prod mean; forms: shared".
std::string describe(const Undeclared& undeclared);

std::string indented_log(const std::string& log);

std::string replay_command(const std::string& case_line, const std::string& target);
std::string replay_command(const Finding& finding, const std::string& target);

}  // namespace flipfold::conformance
