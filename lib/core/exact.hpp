// What the back ends share of exact sums.
//
// An exact sum has two stages. The first reads at memory speed and keeps an estimate for each
// output: two f64s, and a bound on how far their sum is from the true one. If every number within
// the bound rounds alike, that is the result. If not, the output is marked as in doubt, and the
// second stage, the fallback, adds its terms again in an integer that is wide enough for any sum.
//
// The mark is a reserved NaN in the destination. It needs no memory, and a device need not tell the
// host about it before the fallback is queued. The CPU and the devices each have their own code for
// both stages: the CPU's is the reference for theirs, and uses 128-bit limbs that never carry.
//
// An unrounded sum, which is for a PartialSum, has only the first stage. It trusts an estimate only
// if nothing was lost, and adds the other terms again on the CPU.
#pragma once

#include <cstdint>

#include "core/ordered_key.hpp"

namespace flipfold::detail {

/// The wide integers have room for the carries of this many terms.
inline constexpr std::int64_t max_exact_terms = std::int64_t{1} << 42;

/// What a device stores for each output of an unrounded sum, in planes of f64s: three numbers that
/// add up to it, and how many terms it has. The second is NaN if they may not add up to it.
inline constexpr int unrounded_words = 4;

/// Exactly what was lost when `a + b` was rounded to `sum`: Knuth's two-sum.
constexpr double lost_in(double sum, double a, double b) {
  const double taken = sum - a;
  return (a - (sum - taken)) + (b - taken);
}

/// The float type that an exact sum is rounded to.
struct Rounding {
  constexpr explicit Rounding(DType type)
      : narrow(type != DType::f64),
        nan(key_code(type, false).quiet_nan),
        doubt(nan + 1),
        least_normal(type == DType::f16 ? 0x1p-14 : 0x1p-126),
        shift(0x1p52 / static_cast<double>(key_code(type, false).nans + 1)) {}

  bool narrow;          ///< It is not f64.
  std::uint64_t nan;    ///< The bits of the only NaN that is a result.
  std::uint64_t doubt;  ///< Another NaN, which marks an output for the second stage.

  /// For a narrow type. Let p be the power of two at or below x > 0, or `least_normal`
  /// if that is more. Then an ulp of `p * shift` is an ulp of x in the type, so adding that and
  /// taking it away again rounds x, once. Converting by way of f32 would round twice.
  double least_normal;
  double shift;
};

}  // namespace flipfold::detail
