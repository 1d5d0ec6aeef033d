// The host's definitions of the variance, the norm and logsumexp. cpu/simd/state_fold-inl.h says
// what such an operator has.
#include <limits>
#include <numbers>

#include "cpu/simd/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/statistics.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "cpu/simd/state_fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

template <class D>
using Limits = std::numeric_limits<hn::TFromD<D>>;

/// The mean, and the variance or its root, from the sum of squared distances of `count` terms.
template <class D, class V>
HWY_INLINE State<D, 2> finish_variance(D d, V count, V mean, V squares, const Recipe& recipe) {
  using T = hn::TFromD<D>;
  // The correction is taken in two parts, since it may be nearer to the count than T can tell.
  const double whole = std::clamp<double>(recipe.correction, Limits<D>::lowest(), Limits<D>::max());
  const auto rounded = static_cast<T>(whole);
  const V divisor =
      hn::Sub(hn::Sub(count, hn::Set(d, rounded)), hn::Set(d, static_cast<T>(whole - rounded)));
  const V nan = hn::Set(d, Limits<D>::quiet_NaN());
  mean = hn::IfThenElse(hn::Gt(count, hn::Zero(d)), mean, nan);
  const V variance = hn::IfThenElse(hn::And(hn::Gt(divisor, hn::Zero(d)), hn::IsFinite(mean)),
                                    hn::Div(squares, divisor), nan);
  return {mean, recipe.finish == Finish::deviation ? hn::Sqrt(variance) : variance};
}

/// The state is the count, the mean as a rounded word and what that lost, and the sum of squared
/// distances from the mean. With the second word, the error does not grow with the mean. If a term
/// is not finite, the mean is what their sum is, and the rest is of no use.
struct Moments {
  static constexpr int words = 4;

  template <class D>
  static HWY_INLINE State<D, 4> identity(D d) {
    return filled<4>(hn::Zero(d));
  }

  /// Distances are taken from one of the terms. The subtraction that moves them to the mean can
  /// then cancel no more than a factor of the batch's size, and cannot go below 0.
  template <class D, class T, std::size_t Count>
  static HWY_INLINE State<D, 4> lift(D d, std::array<T, Count>& terms) {
    auto pivot = terms[0].or_zero(terms[0].x);
    if constexpr (!T::is_whole) {
      unrolled<Count - 1>(
          [&](auto k) FLIPFOLD_INLINED { pivot = terms[k + 1].pick(terms[k + 1].x, pivot); });
    }
    pivot = hn::IfThenElseZero(hn::IsFinite(pivot), pivot);
    auto distances = generated<Count>(
        [&](auto k) FLIPFOLD_INLINED { return terms[k].or_zero(hn::Sub(terms[k].x, pivot)); });
    const auto sum = sum_of<Count>([&](auto k) FLIPFOLD_INLINED { return distances[k]; });
    auto squares = hn::Mul(distances[0], distances[0]);
    unrolled<Count - 1>([&](auto k) FLIPFOLD_INLINED {
      squares = hn::MulAdd(distances[k + 1], distances[k + 1], squares);
    });
    const auto count = weight_of(d, terms);
    const auto offset = T::is_whole ? hn::Mul(sum, hn::Set(d, 1.0 / Count))
                                    : hn::Div(sum, hn::Max(count, hn::Set(d, 1)));
    const auto mean = hn::Add(pivot, offset);
    const auto shift = hn::Min(hn::Mul(sum, offset), hn::Set(d, Limits<D>::max()));
    return {count, mean, hn::Sub(offset, hn::Sub(mean, pivot)), hn::Sub(squares, shift)};
  }

  /// The update of Chan, Golub and LeVeque.
  template <class D>
  static HWY_INLINE State<D, 4> combine(D d, State<D, 4> a, State<D, 4> b) {
    const auto count = hn::Add(a[0], b[0]);
    const auto base = hn::IfThenElse(hn::Eq(a[0], hn::Zero(d)), b[1], a[1]);
    const auto gap = hn::Add(hn::Sub(b[1], base), hn::Sub(b[2], a[2]));
    const auto step = hn::Mul(gap, hn::Div(b[0], hn::Max(count, hn::Set(d, 1))));
    const auto offset = hn::Add(a[2], step);
    const auto mean = hn::Add(base, offset);
    const auto is_finite = hn::IsFinite(gap);
    return {count, hn::IfThenElse(is_finite, mean, hn::Add(a[1], b[1])),
            hn::IfThenElseZero(is_finite, hn::Sub(offset, hn::Sub(mean, base))),
            hn::MulAdd(hn::Mul(step, a[0]), gap, hn::Add(a[3], b[3]))};
  }

  template <class D>
  static HWY_INLINE State<D, 2> finish(D d, State<D, 4> state, const Recipe& recipe) {
    return finish_variance(d, state[0], state[1], hn::Abs(state[3]), recipe);
  }
};

/// The variance of 8-bit integers, from exact sums.
struct PowerSums : Sums<3> {
  template <class D, class T, std::size_t Count>
  static HWY_INLINE State<D, 3> lift(D d, std::array<T, Count>& terms) {
    auto x =
        generated<Count>([&](auto k) FLIPFOLD_INLINED { return terms[k].or_zero(terms[k].x); });
    // The upper half of each lane is 0, and a multiplication of halves is cheaper.
    const hn::Repartition<std::uint16_t, D> halves;
    return {weight_of(d, terms), sum_of<Count>([&](auto k) FLIPFOLD_INLINED { return x[k]; }),
            sum_of<Count>([&](auto k) FLIPFOLD_INLINED {
              if constexpr (sizeof(hn::TFromD<D>) == 8) {
                return hn::Mul(x[k], x[k]);
              } else {
                const auto low = hn::BitCast(halves, x[k]);
                return hn::BitCast(d, hn::Mul(low, low));
              }
            })};
  }

  /// Distances from the whole number nearest to the mean have exact sums too, and little to cancel.
  template <class D>
  static HWY_INLINE auto finish(D /*d*/, State<D, 3> state, const Recipe& recipe) {
    const hn::Rebind<double, D> d;
    const auto count = hn::ConvertTo(d, state[0]);
    const auto sum = hn::ConvertTo(d, state[1]);
    const auto mean = hn::Div(sum, count);
    const auto pivot = hn::Round(mean);
    const auto rest = hn::NegMulAdd(pivot, count, sum);
    const auto squares = hn::NegMulAdd(pivot, hn::Add(sum, rest), hn::ConvertTo(d, state[2]));
    return finish_variance(d, count, mean, hn::NegMulAdd(rest, hn::Div(rest, count), squares),
                           recipe);
  }
};

/// Blue's method, for f64: sums of the squares of the small, the middling and the large terms, each
/// at a scale that leaves room for 2^62 of them.
struct Norm : Sums<3> {
  static constexpr double least_middling = 0x1p-511;
  static constexpr double most_middling = 0x1p480;
  static constexpr double scale = 0x1p600;

  template <class D, class T, std::size_t Count>
  static HWY_INLINE State<D, 3> lift(D d, std::array<T, Count>& terms) {
    auto sums = filled<3>(hn::Zero(d));
    unrolled<Count>([&](auto k) FLIPFOLD_INLINED {
      const auto size = terms[k].or_zero(hn::Abs(terms[k].x));
      const auto is_small = hn::Lt(size, hn::Set(d, least_middling));
      const auto is_large = hn::Gt(size, hn::Set(d, most_middling));
      const auto scaled = hn::Mul(
          size, hn::IfThenElse(is_small, hn::Set(d, scale),
                               hn::IfThenElse(is_large, hn::Set(d, 1 / scale), hn::Set(d, 1))));
      const auto with = [&](auto sum) FLIPFOLD_INLINED { return hn::MulAdd(scaled, scaled, sum); };
      sums = {hn::IfThenElse(is_small, with(sums[0]), sums[0]),
              hn::IfThenElse(hn::Or(is_small, is_large), sums[1], with(sums[1])),
              hn::IfThenElse(is_large, with(sums[2]), sums[2])};
    });
    return sums;
  }

  /// The highest sum that has a term takes in the one below it. A NaN is in the middle one.
  template <class D>
  static HWY_INLINE hn::Vec<D> finish(D d, State<D, 3> sums, const Recipe& /*recipe*/) {
    const auto zero = hn::Zero(d);
    const auto down = hn::Set(d, 1 / scale);
    const auto has_large = hn::Gt(sums[2], zero);
    const auto only_small = hn::AndNot(has_large, hn::Eq(sums[1], zero));
    const auto lower = hn::IfThenElse(has_large, sums[1], sums[0]);
    const auto total =
        hn::Add(hn::IfThenElse(has_large, sums[2], sums[1]), hn::Mul(hn::Mul(lower, down), down));
    return hn::Mul(hn::Sqrt(hn::Abs(hn::IfThenElse(only_small, sums[0], total))),
                   hn::IfThenElse(has_large, hn::Set(d, scale),
                                  hn::IfThenElse(only_small, down, hn::Set(d, 1))));
  }
};

/// For x <= 0, to within 2 ulps and |x| / 4 more. It is 0 well before it would be subnormal, and
/// NaN for NaN. Highway's Exp takes twice the instructions, and only finite numbers.
template <class D, class V>
HWY_INLINE V exp_of_negative(D d, V x) {
  using T = hn::TFromD<D>;
  constexpr int fraction_bits = Limits<D>::digits - 1;
  // Adding it rounds to a whole number, and leaves that in the low bits, as a biased exponent.
  const V rounder = hn::Set(
      d, static_cast<T>((std::int64_t{3} << (fraction_bits - 1)) + Limits<D>::max_exponent - 1));
  const V biased = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<T>), rounder);
  const V r = hn::NegMulAdd(hn::Sub(biased, rounder), hn::Set(d, std::numbers::ln2_v<T>), x);
  constexpr auto coefficients = [] {
    if constexpr (sizeof(T) == 4) {  // The least relative error for |r| <= ln 2 / 2.
      return std::array{0.008290283F, 0.041898098F, 0.16667637F, 0.49999148F, 0.9999997F, 1.0F};
    } else {
      std::array<double, 13> taylor{};
      taylor.back() = 1;
      for (int power = 1; power <= 12; ++power) taylor[12 - power] = taylor[13 - power] / power;
      return taylor;
    }
  }();
  V series = hn::Set(d, coefficients[0]);
  unrolled<coefficients.size() - 1>([&](auto k) FLIPFOLD_INLINED {
    series = hn::MulAdd(series, r, hn::Set(d, coefficients[k + 1]));
  });
  const V power =
      hn::BitCast(d, hn::ShiftLeft<fraction_bits>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, sizeof(T) == 4 ? -64 : -600)),
                            hn::Mul(series, power));
}

/// The state is the largest term, and the sum of exp(x - largest). That is NaN if a term is.
struct LogSumExp {
  static constexpr int words = 2;

  template <class D>
  static HWY_INLINE State<D, 2> identity(D d) {
    return {hn::Set(d, -Limits<D>::infinity()), hn::Zero(d)};
  }

  template <class D, class T, std::size_t Count>
  static HWY_INLINE State<D, 2> lift(D d, std::array<T, Count>& terms) {
    auto x = generated<Count>(
        [&](auto k) FLIPFOLD_INLINED { return terms[k].pick(terms[k].x, identity(d)[0]); });
    const auto largest = max_of<Count>([&](auto k) FLIPFOLD_INLINED { return x[k]; });
    const auto shift = hn::Max(largest, hn::Set(d, Limits<D>::lowest()));
    auto sum = sum_of<Count>(
        [&](auto k) FLIPFOLD_INLINED { return exp_of_negative(d, hn::Sub(x[k], shift)); });
    if (HWY_UNLIKELY(!hn::AllFalse(d, hn::IsNaN(sum)))) {  // It may only be inf - inf.
      const auto magnitudes = sum_of<Count>([&](auto k) FLIPFOLD_INLINED { return hn::Abs(x[k]); });
      sum = hn::IfThenElse(hn::AndNot(hn::IsNaN(magnitudes), hn::IsNaN(sum)), hn::Set(d, 1), sum);
    }
    return {largest, sum};
  }

  template <class D>
  static HWY_INLINE State<D, 2> combine(D d, State<D, 2> a, State<D, 2> b) {
    const auto rises = hn::Gt(b[0], a[0]);
    // Equal infinities have a gap of 0, and not of NaN.
    const auto gap = hn::IfThenZeroElse(hn::Eq(a[0], b[0]), hn::Neg(hn::Abs(hn::Sub(a[0], b[0]))));
    return {hn::IfThenElse(rises, b[0], a[0]),
            hn::MulAdd(hn::IfThenElse(rises, a[1], b[1]), exp_of_negative(d, gap),
                       hn::IfThenElse(rises, b[1], a[1]))};
  }

  /// The sum is below 1 only for no terms, and Highway's Log takes neither 0 nor NaN.
  template <class D>
  static HWY_INLINE hn::Vec<D> finish(D d, State<D, 2> state, const Recipe& /*recipe*/) {
    const auto one = hn::Set(d, 1);
    const auto log = hn::Log(d, hn::IfThenElse(hn::Gt(state[1], one), state[1], one));
    return hn::IfThenElse(hn::IsNaN(state[1]), state[1], hn::Add(state[0], log));
  }
};

template <Extra Kind>
const Fold* power_sums(DType input) {
  if constexpr (has_vectors) {
    if (input == DType::u8) return &state_fold<PowerSums, std::uint8_t, std::int32_t, Kind>;
  }
  return size_of(input) == 8 ? &state_fold<PowerSums, std::int64_t, std::int64_t, Kind> : nullptr;
}

const Fold* find_statistic_fold_here(Combine combine, DType input, DType work, Extra extra) {
  if (combine == Combine::moments && extra == Extra::gaps)
    return float_state_fold<Moments, Extra::gaps>(input, work);
  if (combine == Combine::power_sums && extra == Extra::mask) return power_sums<Extra::mask>(input);
  if (extra != Extra::none) return nullptr;
  switch (combine) {
    case Combine::moments: return float_state_fold<Moments>(input, work);
    case Combine::power_sums: return power_sums<Extra::none>(input);
    case Combine::logsumexp: return float_state_fold<LogSumExp>(input, work);
    case Combine::norm: return input == DType::f64 ? &state_fold<Norm, double> : nullptr;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_statistic_fold_here);

const Fold* find_statistic_fold(Combine combine, DType input, DType work, Extra extra) {
  return HWY_DYNAMIC_DISPATCH(find_statistic_fold_here)(combine, input, work, extra);
}

}  // namespace flipfold::detail::cpu
#endif
