// A file of known failures. docs/formats.md defines it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runner/result.hpp"

namespace flipfold::conformance {

class KnownFailures {
 public:
  KnownFailures() = default;
  /// Throws InvalidArgument, with `name` and the line's number.
  KnownFailures(std::string_view name, std::string_view text);

  /// Marks the findings that are expected. If the run was the `whole` suite, it also lists each
  /// line for this target that expected a failure and got none.
  void apply(TargetResult& result, bool whole) const;

 private:
  struct Line {
    std::string place;
    /// Verdict, clause, operator, type, path and target.
    std::vector<std::string> globs;
    bool names_plans;  ///< In place of paths, as format 1 does.
  };

  std::vector<Line> lines_;
};

/// A file that expects each failure of these results, and no other.
std::string expectations_of(const std::vector<TargetResult>& results);

}  // namespace flipfold::conformance
