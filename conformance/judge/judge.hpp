// Runs a case on a target, and says whether what happened is allowed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "oracle/comparison.hpp"
#include "oracle/verdict.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

struct Judgement {
  Verdict verdict = Verdict::pass;
  std::string detail = {};
  /// Set if the fault is one that any case can show, and that has a clause of its own.
  std::string clause = {};
  std::string log = {};                   ///< What the target printed.
  std::optional<WrongOutput> wrong = {};  ///< Set if the fault is a wrong output.
  double seconds = 0;                     ///< How long the target says that the call took.

  /// Whether the wrong output is one that has a tolerance.
  bool is_inexact() const { return wrong && wrong->inexact; }
};

/// Of a call that the target does not declare.
Judgement undeclared();

/// What the way that a valid call ended says, before its result is looked at.
Judgement judge_outcome(const Outcome& outcome);

/// Up to this size a case is judged by the oracle, and past it by the loops that stand for it.
inline constexpr std::int64_t oracle_elements = 500;

Comparison compare_by_the_spec(const Case& c, const Memory& before, const Memory& after,
                               std::span<const Convention> conventions,
                               std::int64_t most_for_the_oracle = oracle_elements);

/// By the spec, and the differences that the target declares. A case that no answer could fail is
/// `inconclusive`. `after` gets the memory as the target left it.
Judgement judge(Target& target, const Case& c, std::int64_t most_for_the_oracle = oracle_elements,
                Memory* after = nullptr);

using Compare = std::function<Comparison(const Memory& after, std::span<const Convention>)>;

/// The same for the call `c`, taken to mean `meant`, with `compare` to judge its outputs.
Judgement judge_call(Target& target, const Case& c, const Case& meant, const Memory& before,
                     const Differences& differences, const Compare& compare,
                     Memory* after = nullptr);

}  // namespace flipfold::conformance
