#include "cpu/exact/estimate_kernels.hpp"

#include <bit>
#include <cmath>

#include "core/exact.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/exact/estimate_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/operator-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

using D64 = hn::ScalableTag<double>;
using D32 = hn::ScalableTag<float>;
using V64 = hn::Vec<D64>;
using V32 = hn::Vec<D32>;
constexpr D64 d64;
constexpr D32 d32;
constexpr hn::RebindToUnsigned<D64> du64;
constexpr hn::RebindToUnsigned<D32> du32;
constexpr std::int64_t lanes64 = lanes_of<D64>;

HWY_INLINE double magnitude(double x) { return std::abs(x); }
HWY_INLINE V64 magnitude(V64 x) { return hn::Abs(x); }

/// Adds `x` to `sum`, and returns exactly what the rounding lost: Knuth's two-sum.
template <class T>
HWY_INLINE T add_and_lose(T& sum, T x) {
  const T before = sum;
  sum = before + x;
  const T taken = sum - before;
  return (before - (sum - taken)) + (x - taken);
}

/// One estimate, or a vector of them. The bound stays 0 for as long as nothing is lost.
template <class T>
struct Estimate {
  T high;
  T low;
  T bound;

  HWY_INLINE void add(T x) { add_low(add_and_lose(high, x)); }
  HWY_INLINE void add_low(T x) { bound = bound + magnitude(add_and_lose(low, x)); }
  HWY_INLINE void add(const Estimate& other) {
    add(other.high);
    add_low(other.low);
    bound = bound + other.bound;
  }
};

HWY_INLINE Estimate<V64> no_terms() { return {hn::Set(d64, -0.0), hn::Zero(d64), hn::Zero(d64)}; }

HWY_INLINE Estimate<V64> load_at(EstimateArrays from, std::int64_t j) {
  return {hn::LoadU(d64, from.high + j), hn::LoadU(d64, from.low + j),
          hn::LoadU(d64, from.bound + j)};
}

HWY_INLINE void store_at(EstimateArrays to, std::int64_t j, const Estimate<V64>& estimate) {
  hn::StoreU(estimate.high, d64, to.high + j);
  hn::StoreU(estimate.low, d64, to.low + j);
  hn::StoreU(estimate.bound, d64, to.bound + j);
}

HWY_INLINE V64 lower(V32 x) { return hn::PromoteTo(d64, hn::LowerHalf(hn::Half<D32>(), x)); }
HWY_INLINE V64 upper(V32 x) { return hn::PromoteTo(d64, hn::UpperHalf(hn::Half<D32>(), x)); }

/// What is known of the error of some f32 terms that were added plainly, in f64.
///
/// Every term, and so every partial sum, is a multiple of the least term's ulp. While the
/// magnitudes come to under 2^28 times that term, 53 bits hold each partial sum, and nothing is
/// lost.
struct Spread {
  V32 magnitudes;
  hn::Vec<decltype(du32)> below_least;  ///< Less 1, so that 0 is greatest.

  static HWY_INLINE Spread empty() { return {hn::Zero(d32), hn::Set(du32, ~0U)}; }

  HWY_INLINE void add(V32 x) {
    const V32 size = hn::Abs(x);
    magnitudes = magnitudes + size;
    below_least = hn::Min(below_least, hn::BitCast(du32, size) - hn::Set(du32, 1));
  }

  /// The magnitudes, or 0 if they are under `range` times the least term.
  HWY_INLINE V32 at_risk(float range = 0x1p28F) const {
    const V32 least = hn::BitCast(d32, below_least + hn::Set(du32, 1));
    return hn::IfThenZeroElse(hn::Lt(magnitudes, least * hn::Set(d32, range)), magnitudes);
  }
};

static_assert(max_row_length <= 1 << 13, "53 bits must hold a row of f16s");

/// How the lanes of f64 terms are added up. Each term goes straight into an estimate.
struct DoubleTerms {
  struct Row {
    Estimate<V64> lanes;

    static HWY_INLINE Row empty() { return {no_terms()}; }
    HWY_INLINE void add(V64 x) { lanes.add(x); }
    HWY_INLINE Estimate<double> total(std::int64_t /*length*/) const {
      std::array<double, lanes64> high;
      std::array<double, lanes64> low;
      std::array<double, lanes64> bound;
      store_at({high.data(), low.data(), bound.data()}, 0, lanes);
      Estimate<double> all{high[0], low[0], bound[0]};
      for (std::size_t i = 1; i < high.size(); ++i) all.add({high[i], low[i], bound[i]});
      return all;
    }
  };

  template <int Rows>
  static HWY_INLINE bool add_columns(EstimateArrays to, std::int64_t j, bool fresh,
                                     const auto& row) {
    Estimate<V64> lanes =
        fresh ? Estimate<V64>{row(0), hn::Zero(d64), hn::Zero(d64)} : load_at(to, j);
    if (!fresh) lanes.add(row(0));
#pragma GCC unroll 3
    for (int r = 1; r < Rows; ++r) lanes.add(row(r));
    store_at(to, j, lanes);
    return false;
  }
};

/// The same for f32 terms, a block of which is added plainly before it goes into an estimate.
/// A row of f16s, which are `Halves`, spans 51 bits at most, and never loses anything.
template <bool Halves>
struct FloatTerms {
  struct Row {
    V64 sum;
    Spread spread;

    static HWY_INLINE Row empty() { return {hn::Set(d64, -0.0), Spread::empty()}; }
    HWY_INLINE void add(V32 x) {
      sum = sum + (lower(x) + upper(x));
      if constexpr (!Halves) spread.add(x);
    }
    HWY_INLINE Estimate<double> total(std::int64_t length) const {
      const Spread all{hn::SumOfLanes(d32, spread.magnitudes),
                       hn::MinOfLanes(du32, spread.below_least)};
      const std::int64_t depth = length / lanes_of<D32> + 8;
      return {fold_lanes<Add>(d64, sum), 0,
              hn::GetLane(all.at_risk()) * (static_cast<double>(depth) * 0x1p-53)};
    }
  };

  /// A block that may have lost something is added again, as f64s are.
  template <int Rows>
  static HWY_INLINE bool add_columns(EstimateArrays to, std::int64_t j, bool fresh,
                                     const auto& row) {
    const V32 first = row(0);
    V64 lower_sum = lower(first);
    V64 upper_sum = upper(first);
    Spread spread = Spread::empty();
    spread.add(first);
#pragma GCC unroll 3  // Any more, and it spills.
    for (int r = 1; r < Rows; ++r) {
      const V32 x = row(r);
      lower_sum = lower_sum + lower(x);
      upper_sum = upper_sum + upper(x);
      spread.add(x);
    }
    if (HWY_UNLIKELY(!hn::AllTrue(d32, hn::Eq(spread.at_risk(), hn::Zero(d32))))) {
      DoubleTerms::add_columns<Rows>(to, j, fresh, [&](int r) HWY_ATTR { return lower(row(r)); });
      DoubleTerms::add_columns<Rows>(to, j + lanes64, fresh,
                                     [&](int r) HWY_ATTR { return upper(row(r)); });
      return false;
    }
    if (fresh) {
      store_at(to, j, {lower_sum, hn::Zero(d64), hn::Zero(d64)});
      store_at(to, j + lanes64, {upper_sum, hn::Zero(d64), hn::Zero(d64)});
      return true;
    }
    const V64 lower_lost = add_to_high(to.high + j, lower_sum);
    const V64 upper_lost = add_to_high(to.high + j + lanes64, upper_sum);
    if (!hn::AllTrue(du64,
                     hn::Eq(hn::BitCast(du64, hn::Or(lower_lost, upper_lost)), hn::Zero(du64)))) {
      add_to_low(to, j, lower_lost);
      add_to_low(to, j + lanes64, upper_lost);
    }
    return false;
  }

  static HWY_INLINE V64 add_to_high(double* high, V64 x) {
    V64 sum = hn::LoadU(d64, high);
    const V64 lost = add_and_lose(sum, x);
    hn::StoreU(sum, d64, high);
    return lost;
  }

  static HWY_INLINE void add_to_low(EstimateArrays to, std::int64_t j, V64 x) {
    Estimate<V64> lanes = load_at(to, j);
    lanes.add_low(x);
    store_at(to, j, lanes);
  }
};

/// For rows of f32 terms whose magnitudes are far apart. What the sum loses is added plainly. A
/// lane has 1,024 terms at most, so that comes to under 2^-42 of their magnitudes, and 53 bits hold
/// it while those are under 2^70 times the least term.
struct WideFloatTerms {
  struct Row {
    V64 sum;
    V64 lost;
    Spread spread;

    static HWY_INLINE Row empty() { return {hn::Set(d64, -0.0), hn::Zero(d64), Spread::empty()}; }
    HWY_INLINE void add(V32 x) {
      const V64 first = add_and_lose(sum, lower(x));
      lost = lost + (first + add_and_lose(sum, upper(x)));
      spread.add(x);
    }
    HWY_INLINE Estimate<double> total(std::int64_t length) const {
      static_assert(max_row_length / lanes64 <= 1024);
      const Spread all{hn::SumOfLanes(d32, spread.magnitudes),
                       hn::MinOfLanes(du32, spread.below_least)};
      const V64 bound = lower(all.at_risk(0x1p70F)) * hn::Set(d64, 0x1p-53);
      return DoubleTerms::Row{{sum, lost, bound}}.total(length);
    }
  };
};

template <class Reader>
using TermsOf =
    std::conditional_t<sizeof(typename Reader::Lane) == 8, DoubleTerms,
                       FloatTerms<std::is_same_v<Reader, Read<Float16, float, Map::identity>>>>;

template <class Reader, class Terms = TermsOf<Reader>>
struct EstimateLoops {
  using Steps = FoldSteps<Reader, Add>;
  static constexpr std::int64_t lanes = Steps::lanes;
  static constexpr std::int64_t in_size = Steps::in_size;

  static HWY_INLINE auto read(const Panel& panel, const std::byte* from) {
    prefetch(from, panel.ahead);
    return Steps::template read<1>(from, 0, KeyCode())[0];
  }

  template <int Rows>
  static HWY_INLINE void add_rows(EstimateArrays to, const Panel& panel, std::int64_t first,
                                  std::int64_t apart, std::int64_t spread) {
    const std::byte* const row = panel.data + first * panel.row_stride;
    const std::int64_t step = apart * panel.row_stride;
    const std::int64_t length = panel.length;
    auto running = filled<Rows>(Terms::Row::empty());
    std::int64_t j = 0;
    for (; j + lanes <= length; j += lanes) {
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) running[r].add(read(panel, row + r * step + j * in_size));
    }
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      finish_row(running[r], to.from((first + r * apart) * spread), panel, row + r * step, j);
    }
  }

  static HWY_NOINLINE void finish_row(typename Terms::Row running, EstimateArrays to,
                                      const Panel& panel, const std::byte* row, std::int64_t done) {
    if (done < panel.length) {
      running.add(
          Steps::read_partial(row + done * in_size, panel.length - done, panel.limit, {})[0]);
    }
    Estimate<double> total{*to.high, *to.low, *to.bound};
    total.add(running.total(panel.length));
    *to.high = total.high;
    *to.low = total.low;
    *to.bound = total.bound;
  }

  static void rows(EstimateArrays to, const Panel& panel, std::int64_t spread) {
    const std::int64_t band = panel.rows / bands;
    for (std::int64_t r = 0; r < band; ++r) add_rows<bands>(to, panel, r, band, spread);
    for (std::int64_t r = bands * band; r < panel.rows; ++r) add_rows<1>(to, panel, r, 0, spread);
  }

  /// Adds `Rows` rows at a time, from far apart, and then what is left by halves.
  template <int Rows>
  static HWY_INLINE bool add_columns(EstimateArrays to, const Panel panel, bool fresh) {
    const std::int64_t band = panel.rows / Rows;
    const std::int64_t step = band * panel.row_stride;
    bool whole = panel.length % lanes == 0;
    for (std::int64_t r = 0; r < band; ++r, fresh = false) {
      const std::byte* const row = panel.data + r * panel.row_stride;
      std::int64_t j = 0;
      for (; j + lanes <= panel.length; j += lanes) {
        whole &= Terms::template add_columns<Rows>(to, j, fresh, [&](int b) HWY_ATTR {
          return read(panel, row + b * step + j * in_size);
        });
      }
      for (int b = 0; b < Rows && j < panel.length; ++b) {
        add_last_columns(to, j, panel, row + b * step, fresh && b == 0);
      }
    }
    if constexpr (Rows > 1) {
      const std::int64_t left = panel.rows % Rows;
      if (left != 0)
        whole &= add_columns<Rows / 2>(to, panel.some_rows(panel.rows - left, left), fresh);
    }
    return whole;
  }

  static HWY_NOINLINE void add_last_columns(EstimateArrays to, std::int64_t j, const Panel& panel,
                                            const std::byte* row, bool fresh) {
    Terms::template add_columns<1>(to, j, fresh, [&](int /*row*/) HWY_ATTR {
      return Steps::read_partial(row + j * in_size, panel.length - j, panel.limit, {})[0];
    });
  }

  static bool columns(EstimateArrays to, const Panel& panel, bool fresh) {
    return add_columns<2 * bands>(to, panel, fresh);
  }
};

template <class In, class Lane, Map Mapping = Map::identity>
constexpr Estimator estimator{EstimateLoops<Read<In, Lane, Mapping>>::rows,
                              EstimateLoops<Read<In, Lane, Mapping>>::columns, sizeof(In)};

const Estimator* find_estimator_here(Map map, DType input, DType work) {
  const bool single = work == DType::f32;
  if (map == Map::square && input == work) {
    return single ? &estimator<float, float, Map::square> : &estimator<double, double, Map::square>;
  }
  if (map != Map::identity) return nullptr;
  if (!single && input == DType::f32) return &estimator<float, double>;
  if (!single) return input == work ? &estimator<double, double> : nullptr;
  return input == DType::f16    ? &estimator<Float16, float>
         : input == DType::bf16 ? &estimator<BFloat16, float>
                                : &estimator<float, float>;
}

RowEstimator find_wide_estimator_here(DType input) {
  if (input == DType::bf16)
    return EstimateLoops<Read<BFloat16, float, Map::identity>, WideFloatTerms>::rows;
  if (input != DType::f32) return nullptr;
  return EstimateLoops<Read<float, float, Map::identity>, WideFloatTerms>::rows;
}

void merge_estimates_here(EstimateArrays to, EstimateArrays from, std::int64_t count) {
  for (std::int64_t j = 0; j < count; j += lanes64) {
    Estimate<V64> lanes = load_at(to, j);
    lanes.add(load_at(from, j));
    store_at(to, j, lanes);
  }
}

std::int64_t add_while_whole_here(double* high, double* low, EstimateArrays from,
                                  std::int64_t count) {
  std::int64_t j = 0;
  for (; j + lanes64 <= count; j += lanes64) {
    Estimate<V64> sum{hn::LoadU(d64, high + j), hn::LoadU(d64, low + j), hn::Zero(d64)};
    sum.add(load_at(from, j));
    if (!hn::AllTrue(d64, hn::Eq(sum.bound, hn::Zero(d64)))) break;  // An overflow makes it NaN.
    hn::StoreU(sum.high, d64, high + j);
    hn::StoreU(sum.low, d64, low + j);
  }
  return j;
}

/// Each remainder is exact, so a quotient that two f64s hold keeps a bound of 0, and a tie is known
/// for one.
void divide_estimates_here(EstimateArrays estimates, std::int64_t count, const std::int64_t* counts,
                           std::int64_t each) {
  for (std::int64_t j = 0; j < count; ++j) {
    const auto n = static_cast<double>(counts != nullptr ? counts[j] : each);
    const double high = estimates.high[j];
    const double low = estimates.low[j];
    if (n == 0) estimates.high[j] = NAN;
    if (n == 0 || !std::isfinite(high)) continue;
    const double sum = low == 0 ? high : high + low;
    const double tail = lost_in(sum, high, low);
    const double quotient = sum / n;
    const double remainder = std::fma(-quotient, n, sum);
    const double rest = remainder + tail;
    const double correction = rest / n;
    const double error = estimates.bound[j] + std::abs(lost_in(rest, remainder, tail)) +
                         std::abs(std::fma(-correction, n, rest));
    estimates.high[j] = quotient;
    estimates.low[j] = correction;
    estimates.bound[j] = error == 0 ? 0 : error / n * (1 + 0x1p-50) + 0x1p-1074;
  }
}

HWY_INLINE V64 round_narrow(V64 x, const Rounding& rounding) {
  const V64 size = hn::Abs(x);
  const V64 power = hn::And(size, hn::Set(d64, HUGE_VAL));
  const V64 big =
      hn::Max(power, hn::Set(d64, rounding.least_normal)) * hn::Set(d64, rounding.shift);
  return hn::CopySign((size + big) - big, x);
}

/// The results, with `doubt` where two numbers within the bound might round apart.
HWY_INLINE V64 rounded(const Estimate<V64>& estimate, DType type, const Rounding& rounding,
                       V64 doubt) {
  const V64 zero = hn::Zero(d64);
  V64 sum = estimate.high;
  const V64 lost = add_and_lose(sum, estimate.low);
  sum = hn::IfThenElse(hn::Eq(estimate.low, zero), estimate.high, sum);  // -0 + 0 is not -0.
  const V64 error = hn::Abs(lost) + (estimate.bound + estimate.bound);
  if (type == DType::f64) {
    const V64 reach =
        hn::IfThenZeroElse(hn::Eq(estimate.bound, zero), error * hn::Set(d64, 1 + 0x1p-50));
    // An infinity may be that of a partial sum alone.
    const auto certain = hn::And(hn::Eq(sum - reach, sum + reach), hn::IsFinite(error));
    return hn::IfThenElse(certain, sum, doubt);
  }
  // If the true sum is known to lie on one side of `sum`, then the odd one of the two f64s about it
  // rounds as it does.
  const auto sided = hn::Gt(hn::Abs(lost), estimate.bound + estimate.bound);
  const auto bits = hn::BitCast(du64, sum);
  const auto odd = (bits - hn::ShiftRight<63>(bits ^ hn::BitCast(du64, lost))) | hn::Set(du64, 1);
  sum = hn::IfThenElse(sided, hn::BitCast(d64, odd), sum);
  const V64 reach = hn::IfThenZeroElse(hn::Or(sided, hn::Eq(error, zero)),
                                       error + error + hn::Abs(sum) * hn::Set(d64, 0x1p-51));
  const V64 least = round_narrow(sum - reach, rounding);
  const V64 most = round_narrow(hn::Neg(hn::Neg(sum) - reach), rounding);  // So -0 stays -0.
  const auto alike = hn::RebindMask(d64, hn::Eq(hn::BitCast(du64, least), hn::BitCast(du64, most)));
  const V64 finite = hn::IfThenElse(hn::And(alike, hn::IsFinite(error)), least, doubt);
  // No sum of f32s overflows an f64, so an infinity or a NaN is that of the terms.
  return hn::IfThenElse(hn::IsFinite(estimate.high), finite,
                        hn::IfThenElse(hn::IsNaN(estimate.high), hn::Set(d64, NAN), estimate.high));
}

bool round_estimates_here(EstimateArrays estimates, std::int64_t count, const Recipe& recipe) {
  const DType type = recipe.output;
  const Rounding rounding(type);
  const V64 doubt = hn::BitCast(d64, hn::Set(du64, Rounding(DType::f64).doubt));
  const bool converts_at_once = size_of(type) > 2;
  store_at(estimates, count, no_terms());
  bool numbers = true;
  for (std::int64_t j = 0; j < count; j += lanes64) {
    const Estimate<V64> estimate = load_at(estimates, j);
    const auto whole = hn::Eq(hn::Or(estimate.low, estimate.bound), hn::Zero(d64));
    if (converts_at_once && hn::AllTrue(d64, hn::And(whole, hn::Eq(estimate.high, estimate.high))))
      continue;
    const V64 results = rounded(estimate, type, rounding, doubt);
    numbers = numbers && hn::AllFalse(d64, hn::IsNaN(results));
    hn::StoreU(results, d64, estimates.high + j);
  }
  return numbers;
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_estimator_here);
HWY_EXPORT(find_wide_estimator_here);
HWY_EXPORT(merge_estimates_here);
HWY_EXPORT(add_while_whole_here);
HWY_EXPORT(divide_estimates_here);
HWY_EXPORT(round_estimates_here);

const Estimator* find_estimator(Map map, DType input, DType work) {
  return HWY_DYNAMIC_DISPATCH(find_estimator_here)(map, input, work);
}

RowEstimator find_wide_estimator(DType input) {
  return HWY_DYNAMIC_DISPATCH(find_wide_estimator_here)(input);
}

void merge_estimates(EstimateArrays to, EstimateArrays from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(merge_estimates_here)(to, from, count);
}

std::int64_t add_while_whole(double* high, double* low, EstimateArrays from, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(add_while_whole_here)(high, low, from, count);
}

void divide_estimates(EstimateArrays estimates, std::int64_t count, const std::int64_t* counts,
                      std::int64_t each) {
  HWY_DYNAMIC_DISPATCH(divide_estimates_here)(estimates, count, counts, each);
}

bool round_estimates(EstimateArrays estimates, std::int64_t count, const Recipe& recipe) {
  return HWY_DYNAMIC_DISPATCH(round_estimates_here)(estimates, count, recipe);
}

}  // namespace flipfold::detail::cpu
#endif
