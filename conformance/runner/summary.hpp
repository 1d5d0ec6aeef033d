#pragma once

#include <string>
#include <vector>

#include "runner/conform.hpp"

namespace flipfold::conformance {

/// A clause-by-target table, then each case that did not pass, then a line for each target.
std::string summarise(const std::vector<TargetResult>& results);

/// The command that runs a case again.
std::string replay_command(const std::string& case_line, const std::string& target);

}  // namespace flipfold::conformance
