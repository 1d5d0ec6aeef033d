// Runs a case on a target, and says whether what happened is allowed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "judge/expectation.hpp"
#include "judge/verdict.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string detail = {};
  /// Set if the fault is one that any case can show, and that has a clause of its own.
  std::string clause = {};
  std::string log = {};  ///< What the target printed.
  bool inexact = false;  ///< The wrong output was one that has a tolerance.
};

/// What the way that a valid call ended says, before its result is looked at.
Judgement judge_outcome(const Outcome& outcome);

/// Whether it is a rounded sum or mean of real floats with no `init`, which `wide_sums` can judge.
bool is_plain_float_sum(const Case& c);

/// The reference's sums in f64, of the terms or of their magnitudes.
std::vector<double> wide_sums(const Case& c, const Memory& before, bool magnitudes);

/// The oracle takes about a second for this many elements.
inline constexpr std::int64_t oracle_elements = std::int64_t{1} << 22;

/// By the spec's definitions, and the differences that the target declares. A case of more than
/// `most` elements is judged by the reference. `after` gets the memory as the target left it.
Judgement judge(Target& target, const Case& c, std::int64_t most = oracle_elements,
                Memory* after = nullptr);

/// By the Highway reference, on one thread. Where the spec leaves room, as it does in float sums,
/// bits that differ from the reference's are judged by the spec's bound.
Judgement judge_by_reference(Target& target, const Case& c, const Memory& before,
                             Memory* after = nullptr);

/// What a valid call of any size may give, with the reference's result in its memory. Only a float
/// reduction has `outputs`.
Expectation expect_with_reference(const Case& c, const Memory& before);

}  // namespace flipfold::conformance
