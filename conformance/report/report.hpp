// A whole report. `changes` is null if there is no baseline.
#pragma once

#include <string>

#include "report/changes.hpp"

namespace flipfold::conformance::report {

std::string html_report(const Collection& results, const Changes* changes, const Options& options);

/// For a pull request. With `versus`, it is only that table and any changes.
std::string markdown_report(const Collection& results, const Changes* changes,
                            const Options& options);

/// A line for each of flipfold's devices, with its verdict and its speed.
std::string summary_lines(const Collection& results);

}  // namespace flipfold::conformance::report
