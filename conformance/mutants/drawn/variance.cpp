// `var`, `std` and `mean_var`. Without a fault they take two passes, in doubles.
#include <cmath>

#include "terms.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.
};

double squares_about(double centre, Values values, Accumulator round = {}) {
  return sum_over(values, [=](double x) { return (x - centre) * (x - centre); }, round);
}

double sum_about(double centre, Values values, Accumulator round = {}) {
  return sum_over(values, [=](double x) { return x - centre; }, round);
}

Moments in_two_passes(Values values) {
  if (values.empty()) return {};
  // Distances from a term make the mean of equal terms exact.
  const auto count = static_cast<double>(values.size());
  const double mean = as_real(values[0]) + sum_about(as_real(values[0]), values) / count;
  return {count, mean, squares_about(mean, values)};
}

/// The mean square less the squared mean, once `pivot` is taken from each term.
Moments in_one_pass(Values values, double pivot, Accumulator round) {
  const auto count = static_cast<double>(values.size());
  const double offset = round(sum_about(pivot, values, round) / count);
  const double mean_square = round(squares_about(pivot, values, round) / count);
  return {count, pivot + offset, count * round(mean_square - round(offset * offset))};
}

Moments merged(const Terms& terms, const Draw& draw) {
  Moments total;
  for (const Values block : terms.blocks) {
    const Moments part = in_two_passes(block);
    if (!draw.is(empty_partial) && part.count == 0) continue;
    const double gap = part.mean - total.mean;
    const double share = part.count / (total.count + part.count);
    if (draw.is(overflow_times_zero)) {
      total.squares += Accumulator::of(draw.type)(gap * gap) * total.count * share;
    } else if (!draw.is(gap_dropped)) {
      total.squares += gap * (gap * total.count * share);
    }
    total = {total.count + part.count, total.mean + gap * share, total.squares + part.squares};
  }
  return total;
}

/// The mean's whole part is taken from each term in the input's type.
double squares_of_wrapped(Values values, double mean, const Type& type) {
  const double whole = std::floor(mean);
  return sum_over(values, [&](double x) {
    const Word wrapped = stored_as(type, static_cast<std::int64_t>(x - whole));
    const double distance = integer_as_real(wrapped, type) - (mean - whole);
    return distance * distance;
  });
}

double in_input_type(double x, const Draw& draw) {
  return as_real(stored_as(draw.type, as_word(x)));
}

Moments moments_of(const Terms& terms, double pivot, const Draw& draw) {
  const Values values = terms.values;
  const Accumulator round = Accumulator::of(draw.type);
  if (draw.is(mean_square, mean_square_clamped)) return in_one_pass(values, 0, round);
  if (draw.is(first_pivot)) return in_one_pass(values, as_real(values[0]), round);
  if (draw.is(shared_pivot)) return in_one_pass(values, pivot, round);
  if (draw.is(gap_dropped, empty_partial, overflow_times_zero)) return merged(terms, draw);

  Moments moments = in_two_passes(values);
  if (draw.is(narrow_mean)) {
    moments.squares = squares_about(in_input_type(moments.mean, draw), values);
  }
  if (draw.is(narrow_deviation)) {
    moments.squares = squares_of_wrapped(values, moments.mean, draw.type);
  }
  return moments;
}

}  // namespace

MeanAndSpread variance(Op op, const Terms& terms, double correction, double pivot,
                       const Draw& draw) {
  if (terms.values.empty()) return {NAN, NAN};
  auto [count, mean, squares] = moments_of(terms, pivot, draw);
  if (draw.is(mean_square_clamped) && squares < 0) squares = 0;
  if (draw.is(nan_clamped)) squares = std::fmax(squares, 0);
  if (draw.is(one_term_unread) && count == 1) squares = 0;

  const double divisor =
      (draw.is(narrow_tally) ? in_input_type(count, draw) : terms.count) - correction;
  double spread = divisor > 0 || draw.is(divisor_unchecked) ? squares / divisor : NAN;
  if (draw.is(rounded_early)) spread = in_input_type(spread, draw);
  return {mean, op == Op::std ? std::sqrt(spread) : spread};
}

}  // namespace flipfold::drawn
