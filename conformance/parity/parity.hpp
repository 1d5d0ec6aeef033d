// Times flipfold against the ceiling, on one device and in one run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "judge/judge.hpp"
#include "parity/traffic.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {

/// In seconds per call.
struct Timing {
  double median = 0;
  double least = 0;
  bool correct = false;
};

struct Comparison {
  std::string case_line;  ///< As it was given.
  std::string target;
  DeviceInfo device;
  Traffic traffic;
  Judgement judgement;  ///< Of flipfold's result. Nothing is timed if it is `unsupported`.
  Timing flipfold = {};
  Timing ceiling = {};
};

/// The case lines of a file, without its comments and blank lines. `name` is for messages. Throws
/// InvalidArgument, with the line's number, for one that is not a case.
std::vector<std::string> read_case_lines(std::string_view name, std::string_view text);
std::vector<std::string> default_case_lines();

/// Checks the result, and then times it. Throws InvalidArgument if the call is invalid.
Comparison compare(DeviceTarget& target, const std::string& case_line, const Memory& memory);

/// A table for each target, with the geometric mean of the large cases.
std::string summarise(const std::vector<Comparison>& comparisons);

}  // namespace flipfold::conformance
