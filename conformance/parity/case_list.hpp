#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flipfold::conformance {

/// The case lines of a file, without its comments and blank lines. `name` is for messages. Throws
/// InvalidArgument, with the line's number, for one that is not a case.
std::vector<std::string> read_case_lines(std::string_view name, std::string_view text);
std::vector<std::string> default_case_lines();
/// Those of the file, or else one for each kind of plan.
std::vector<std::string> tuning_case_lines(const std::optional<std::string>& path);

}  // namespace flipfold::conformance
