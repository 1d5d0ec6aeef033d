// The selected terms of one output, gathered in order, and the statistics that are taken of them.
#pragma once

#include <span>
#include <vector>

#include "draw.hpp"

namespace flipfold::drawn {

using Values = std::span<const Word>;

struct Terms {
  std::vector<Word> values;  ///< Converted and mapped.
  std::vector<Word> weights;
  std::vector<std::int64_t> positions;  ///< Empty unless the call can leave terms out.
  double count = 0;                     ///< What a mean divides by.

  /// Only a kernel with a fault has these three.
  std::vector<Values> blocks;
  std::vector<Word> left_out;
  std::vector<Word> weights_left_out;
};

/// Rounds to an element type's accumulator type. The default is `f64`.
struct Accumulator {
  bool is_f32 = false;

  static Accumulator of(const Type& type) { return {type.kind == Kind::real && type.bytes < 8}; }
  double operator()(double x) const { return is_f32 ? static_cast<float>(x) : x; }
};

/// The sum of `part(x)` over some doubles. A tree keeps it within its bound.
template <class Part>
double sum_over(Values values, const Part& part, Accumulator round = {}) {
  if (const std::size_t half = values.size() / 2; half > 32) {
    return round(sum_over(values.first(half), part, round) +
                 sum_over(values.subspan(half), part, round));
  }
  double sum = 0;
  for (const Word word : values) sum = round(sum + round(part(as_real(word))));
  return sum;
}

struct MeanAndSpread {
  double mean;
  double spread;  ///< The variance, or its root for `std`.
};

/// `pivot` is the first output's first term. Only a fault uses it.
MeanAndSpread variance(Op op, const Terms& terms, double correction, double pivot,
                       const Draw& draw);

/// The greatest magnitude for `norm`, and the greatest term for `logsumexp`. NaNs do not count.
double peak_of(Op op, Values values);
/// `norm` or `logsumexp`. `common_peak` is that of all outputs. Only a fault uses it.
double scaled_sum(Op op, const Terms& terms, double common_peak, const Draw& draw);

}  // namespace flipfold::drawn
