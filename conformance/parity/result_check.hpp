#pragma once

#include <vector>

#include "judge/judge.hpp"

namespace flipfold::conformance {

/// Judges many targets' results for one valid case, with the reference's work done once. It sees
/// only the destination's buffer: the rest is for `conform`.
///
/// It is stricter than the spec in one way. For millions of terms with zero mean the spec's bound
/// is wider than the sum, and would pass a target that returned 0 and read nothing. Rounding moves
/// such a sum by less than u S in any order, so here it may be off by 32 u S.
class ResultCheck {
 public:
  /// It refers to both.
  ResultCheck(const Case& c, const Memory& before);

  /// `result` is the destination's buffer after the call.
  Judgement operator()(const Declaration& target, const Block& result);

 private:
  /// Nothing if this is not a float sum or mean that can be judged quickly.
  std::optional<Judgement> check_sums(const Block& result);

  const Case& case_;
  const Memory& before_;
  Block wanted_;
  std::vector<double> sums_;
  std::vector<double> magnitudes_;
};

}  // namespace flipfold::conformance
