// What the spec's definitions say of a case. Compiled, they are called the oracle.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cases/memory.hpp"

namespace flipfold::conformance {

/// One output of a reduction, or one part of a complex one.
struct Allowed {
  long double value;
  long double tolerance;
  bool any_nan = true;             ///< If not, a NaN must be the one that an exact sum gives.
  long double floor = -HUGE_VALL;  ///< The tolerance reaches no lower.

  Allowed widened(long double by) const { return {value, tolerance + by, any_nan, floor - by}; }
};

struct Expectation {
  /// The arguments that make the call invalid. Its error may name any of them.
  std::vector<std::string> refused;
  /// The memory after the call. The destination is left as it was if there are `outputs`.
  Memory memory;
  /// For a built-in reduction, in row-major order.
  std::vector<Allowed> outputs;
  std::vector<Allowed> indices = {};
  /// The further tolerance of a device that flushes subnormals.
  long double flush_allowance = 0;
};

/// Names from spec/differences.md.
using Differences = std::vector<std::string>;

/// The case with the `dims` that a library with these differences takes it to mean. The functions
/// below are given such a case.
Case as_meant(Case c, const Differences& differences);

/// The arguments that make the call invalid. It needs no data, so it is quick at any size.
std::vector<std::string> invalid_arguments(const Case& c, int max_block_size,
                                           const Differences& differences = {});

Expectation expect(const Case& c, const Memory& before, int max_block_size,
                   const Differences& differences = {});

/// What the spec makes of a valid reduction's types and options, for a judge that takes its terms
/// by itself.
struct Rules {
  Op op;
  int part;  ///< Of a complex number, or of an output with several results.
  Map map;
  DType input;
  DType accumulator;
  DType result;
  Index reduced_shape;
  std::int64_t terms;  ///< Of each output, `init` included.
  std::optional<long double> init;
  long double flush_allowance;
  double correction;

  /// From spec/differences.md.
  bool starts_from_plus_zero;
  bool zeros_tie;
  bool skips_nan;
  bool nan_is_unordered;
  bool ties_by_columns;
  bool divides_by_zero;
};

Rules rules_of(const Case& c, const Differences& differences, int part);

/// What a float sum or mean allows of one output, given the total of its terms and of their
/// magnitudes.
class SumBound {
 public:
  /// The spec's bound, or `most` times u S where that is less.
  explicit SumBound(const Case& c, double most = HUGE_VAL);

  double per_magnitude() const { return static_cast<double>(per_magnitude_); }
  Allowed operator()(double sum, double magnitudes) const;

 private:
  bool is_mean_;
  bool in_f64_;
  long double terms_;
  long double per_magnitude_;
};

/// For a float sum or mean that is too long for the oracle: the spec's bound, about the totals of
/// the terms and of their magnitudes as `sums` and `magnitudes` give them.
Expectation expect_near(const Case& c, const Memory& before, const std::vector<double>& sums,
                        const std::vector<double>& magnitudes);

/// Whether the `element` at `got`, or its `part`th part if it is complex, is allowed.
bool accepts(const Allowed& allowed, const std::byte* got, Element element, int part);

/// The least and the greatest value of a float `element` that are allowed. Both are NaN if only a
/// NaN is. Nothing if any value is.
std::optional<std::array<double, 2>> allowed_range(const Allowed& allowed, Element element);

/// Whether the spec allows the case's operator with its type and its options, whatever the shapes.
bool is_valid_recipe(const Case& c);

}  // namespace flipfold::conformance
