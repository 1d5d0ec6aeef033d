#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flipfold::conformance {

/// The case lines of a file, without its comments and blank lines. `name` is for messages. Throws
/// InvalidArgument, with the line's number, for one that is not a case.
std::vector<std::string> read_case_lines(std::string_view name, std::string_view text);
std::vector<std::string> default_case_lines();

}  // namespace flipfold::conformance
