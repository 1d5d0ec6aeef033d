// Holds one target to the spec, clause by clause.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "clauses/clause.hpp"
#include "judge/judge.hpp"

namespace flipfold::conformance {

struct ClauseResult {
  const Clause* clause = nullptr;
  Verdict verdict = Verdict::pass;
  int passed = 0;
  int unsupported = 0;
  std::string case_line = {};  ///< The case behind a verdict other than `pass`.
  std::string detail = {};
};

struct TargetResult {
  std::string target;
  DeviceInfo device;
  std::vector<ClauseResult> clauses;
  std::size_t unchecked = 0;  ///< The selected clauses that a run has yet to reach.

  /// Whether no clause that was checked failed.
  bool conforms() const;
};

/// The clauses whose id is one of `filters`, starts with one and a dot, or matches one as a glob.
/// No filters means every clause. Throws InvalidArgument for a filter that matches none.
std::vector<const Clause*> select_clauses(const std::vector<std::string>& filters);

/// `goes_on` is given the result so far before each clause, and says whether to check that one. A
/// fault that belongs to a clause that was not selected adds that clause to the result.
TargetResult conform(Target& target, const std::vector<const Clause*>& selected, std::uint64_t seed,
                     const std::function<bool(const TargetResult&, const Clause&)>& goes_on);

}  // namespace flipfold::conformance
