// `norm` and `logsumexp`. Both find a peak, add each term's share of it, and scale the sum back.
#include <algorithm>
#include <cmath>

#include "terms.hpp"

namespace flipfold::drawn {
namespace {

using enum Fault;

bool is_nan(Word word) { return std::isnan(as_real(word)); }

/// The peak of no terms.
double lowest_peak(Op op) { return op == Op::norm ? 0 : -HUGE_VAL; }

double share_of(Op op, double x, double peak) {
  return op == Op::norm ? (x / peak) * (x / peak) : std::exp(x - peak);
}

double sum_of_shares(Op op, Values values, double peak, Accumulator round = {}) {
  return sum_over(values, [=](double x) { return share_of(op, x, peak); }, round);
}

/// Each block has a peak of its own.
double sum_by_blocks(Op op, const Terms& terms, const Draw& draw) {
  double peak = lowest_peak(op);
  double sum = 0;
  for (const Values block : terms.blocks) {
    const double own = peak_of(op, block);
    if (own == lowest_peak(op) && !(draw.is(lowest_prefix) && own == peak)) continue;
    double part = sum_of_shares(op, block, own);
    if (own > peak && !draw.is(scales_ignored)) sum *= share_of(op, peak, own);
    if (own < peak && !draw.is(scales_ignored, rescaled_one_way)) part *= share_of(op, own, peak);
    sum += part;
    peak = std::max(peak, own);
  }
  return sum;
}

/// Squares are kept in three bands, between whose edges they neither overflow nor underflow.
double sum_of_top_band(Values values, double peak, Accumulator round) {
  const double big = round.is_f32 ? 0x1p52 : 0x1p486;
  const double small = round.is_f32 ? 0x1p-63 : 0x1p-511;
  const double edge = peak >= big ? big : peak >= small ? small : 0;
  return sum_over(values,
                  [=](double x) { return std::abs(x) < edge ? 0 : share_of(Op::norm, x, peak); });
}

/// What the terms are scaled by.
double scale_for(Op op, double peak, const Terms& terms, double common_peak, const Draw& draw) {
  const double no_scale = op == Op::norm ? 1 : 0;
  switch (draw.fault) {
    case unscaled: return no_scale;
    case scaled_down_only: return std::max(peak, no_scale);
    case shared_scale: return common_peak;
    case masked_scale: return std::max(peak, peak_of(op, terms.left_out));
    default: return peak;
  }
}

bool sees_nan(Op op, Values values, bool peak_decides, const Draw& draw) {
  if (draw.is(nan_lost) && peak_decides) return false;
  for (const Word word : values) {
    if (is_nan(word)) return true;
    if (draw.is(first_infinity) && peak_of(op, {&word, 1}) == HUGE_VAL) return false;
  }
  return false;
}

}  // namespace

double peak_of(Op op, Values values) {
  double peak = lowest_peak(op);
  for (const Word word : values) {
    peak = std::max(peak, op == Op::norm ? std::abs(as_real(word)) : as_real(word));
  }
  return peak;
}

double scaled_sum(Op op, const Terms& terms, double common_peak, const Draw& draw) {
  const Values values = terms.values;
  const double peak = peak_of(op, values);
  const bool peak_decides =
      peak == lowest_peak(op) || (peak == HUGE_VAL && !draw.is(infinite_scale));
  if (sees_nan(op, values, peak_decides, draw)) return NAN;
  if (peak_decides) return peak;

  const double scale = scale_for(op, peak, terms, common_peak, draw);
  const Accumulator round = Accumulator::of(draw.type);
  double sum = 0;
  if (draw.is(scales_ignored, rescaled_one_way, lowest_prefix)) {
    sum = sum_by_blocks(op, terms, draw);
  } else if (draw.is(band_dropped)) {
    sum = sum_of_top_band(values, peak, round);
  } else {
    sum = sum_of_shares(op, values, scale, scale == peak ? Accumulator{} : round);
  }
  if (draw.is(rounded_early)) {
    // The squares of 16-bit floats need no scale in `f32`, so such a kernel rounds their plain sum.
    const double unit = op == Op::norm ? scale * scale : 1;
    sum = as_real(stored_as(draw.type, as_word(sum * unit))) / unit;
  }
  return op == Op::norm ? scale * std::sqrt(sum) : scale + std::log(sum);
}

}  // namespace flipfold::drawn
