// The host's definition of a sum or a mean whose terms are selected or weighted.
#include "cpu/simd/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/weighted_sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/state_fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// The state is the sum of the terms times their weights, and the sum of the weights.
struct WeightedAdd : Sums<2> {
  template <class D, class T, std::size_t Count>
  static HWY_INLINE State<D, 2> lift(D d, std::array<T, Count>& terms) {
    auto sum = identity(d)[0];
    unrolled<Count>([&](auto k) FLIPFOLD_INLINED {
      const auto x = T::is_weighted ? hn::Mul(terms[k].x, terms[k].weight) : terms[k].x;
      sum = terms[k].pick(hn::Add(sum, x), sum);
    });
    return {sum, weight_of(d, terms)};
  }

  /// The bits of an integer sum are returned as those of a float.
  template <class D>
  static HWY_INLINE auto finish(D d, State<D, 2> state, const Recipe& recipe) {
    if constexpr (std::is_integral_v<hn::TFromD<D>>) {
      const hn::Rebind<double, D> reals;
      return recipe.divides()
                 ? hn::Div(hn::ConvertTo(reals, state[0]), hn::ConvertTo(reals, state[1]))
                 : hn::BitCast(reals, state[0]);
    } else {
      // A sum of nothing is +0, and not the identity. Nor is a sum of weights ever -0.
      const auto zero = hn::Zero(d);
      if (recipe.divides()) return hn::Div(state[0], hn::Add(state[1], zero));
      if (recipe.has_init) return state[0];
      return hn::IfThenElse(hn::Eq(state[1], zero), hn::Add(state[0], zero), state[0]);
    }
  }
};

template <Extra Kind>
const Fold* find_with_side(DType input, DType work) {
  if (is_float(work)) return float_state_fold<WeightedAdd, Kind>(input, work);
  if constexpr (has_vectors) {
    if (input == DType::u8) return &state_fold<WeightedAdd, std::uint8_t, std::int32_t, Kind>;
    if constexpr (Kind == Extra::weights) {
      if (input == DType::i8) return &state_fold<WeightedAdd, std::int8_t, std::int32_t, Kind>;
    }
  }
  return size_of(input) == 8 ? &state_fold<WeightedAdd, std::int64_t, std::int64_t, Kind> : nullptr;
}

const Fold* find_weighted_fold_here(DType input, DType work, Extra extra) {
  switch (extra) {
    case Extra::gaps: return float_state_fold<WeightedAdd, Extra::gaps>(input, work);
    case Extra::mask: return find_with_side<Extra::mask>(input, work);
    case Extra::weights: return find_with_side<Extra::weights>(input, work);
    default: return nullptr;
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_weighted_fold_here);

const Fold* find_weighted_fold(DType input, DType work, Extra extra) {
  return HWY_DYNAMIC_DISPATCH(find_weighted_fold_here)(input, work, extra);
}

}  // namespace flipfold::detail::cpu
#endif
