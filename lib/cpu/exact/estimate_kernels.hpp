// The vector kernels of an exact sum's first stage: see core/exact.hpp.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// The sum of output `j` is within twice `bound[j]` of `high[j] + low[j]`; the factor covers the
/// bound's own rounding. Each array has `overhang` more elements than it needs.
struct EstimateArrays {
  static constexpr std::int64_t overhang = 16;
  static constexpr std::int64_t bytes(std::int64_t width) {
    return 3 * Arena::piece_bytes(width + overhang);
  }

  double* high;
  double* low;
  double* bound;

  EstimateArrays from(std::int64_t j) const { return {high + j, low + j, bound + j}; }

  /// Makes the first `count` those of no terms.
  void clear(std::int64_t count) const {
    std::fill_n(high, count, -0.0);
    std::fill_n(low, count, 0.0);
    std::fill_n(bound, count, 0.0);
  }
};

/// Adds row `r`, which is no longer than `max_row_length`, to output `r * spread`.
using RowEstimator = void (*)(EstimateArrays to, const Panel& panel, std::int64_t spread);

/// Loads one type, and adds it to estimates.
struct Estimator {
  RowEstimator rows;
  /// Adds column `j` to output `j`. If `fresh`, what `to` holds is stale. Returns true only if it
  /// was, and each `high` is now its sum, and finite.
  bool (*columns)(EstimateArrays to, const Panel& panel, bool fresh);
  int input_size;
};

/// Null if the input must first be converted and mapped. There always is one for the identity map
/// from `work` to `work`.
const Estimator* find_estimator(Map map, DType input, DType work);

/// A slower one for f32 and bf16, with no map, that loses nothing over a far wider range. Null for
/// any other type.
RowEstimator find_wide_estimator(DType input);

/// Adds the first `count` of `from` to those of `to`.
void merge_estimates(EstimateArrays to, EstimateArrays from, std::int64_t count);

/// Adds whole vectors of estimates to sums of two words, for as long as nothing at all is lost.
/// Returns how many it added, which is at most `count`.
std::int64_t add_while_whole(double* high, double* low, EstimateArrays from, std::int64_t count);

/// Makes each an estimate of its quotient by a count: its own, or `each` if `counts` is null.
void divide_estimates(EstimateArrays estimates, std::int64_t count, const std::int64_t* counts,
                      std::int64_t each);

/// Replaces each `high` by an f64 that converts to the result, or by an f64's mark of doubt.
/// Returns false if any is now a NaN of either kind.
bool round_estimates(EstimateArrays estimates, std::int64_t count, const Recipe& recipe);

}  // namespace flipfold::detail::cpu
