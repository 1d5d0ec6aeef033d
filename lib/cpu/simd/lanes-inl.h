// Folding the lanes of vectors, for an operator as operator-inl.h describes it. Every way here
// makes the same tree: the lower half of a row's lanes is combined with the upper half, until one
// is left.
#if defined(FLIPFOLD_CPU_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_LANES_INL_H
#undef FLIPFOLD_CPU_LANES_INL_H
#else
#define FLIPFOLD_CPU_LANES_INL_H
#endif

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// A vector for each word of an operator's state.
template <class D, int Words>
using State = std::array<hn::Vec<D>, Words>;

/// Combines the states in the lanes of a vector, and stores the one that is left.
template <class Operator, class D>
HWY_INLINE void fold_lanes(D /*d*/, State<D, Operator::words> state, hn::TFromD<D>* to) {
  if constexpr (lanes_of<D> == 1) {
    for (int w = 0; w < Operator::words; ++w) to[w] = hn::GetLane(state[w]);
  } else {
    const hn::Half<D> half;
    auto lower = Operator::identity(half);
    auto upper = lower;
#pragma GCC unroll 4
    for (int w = 0; w < Operator::words; ++w) {
      lower[w] = hn::LowerHalf(half, state[w]);
      upper[w] = hn::UpperHalf(half, state[w]);
    }
    fold_lanes<Operator>(half, Operator::combine(half, lower, upper), to);
  }
}

template <class Operator, class D>
HWY_INLINE hn::TFromD<D> fold_lanes(D d, hn::Vec<D> word) {
  hn::TFromD<D> total;
  fold_lanes<Operator>(d, State<D, 1>{word}, &total);
  return total;
}

/// Cuts two vectors into pieces of `Lanes`, and returns {a0 b0 a2 b2 ...} and {a1 b1 a3 b3 ...}.
template <std::int64_t Lanes, class D>
HWY_INLINE State<D, 2> transpose_pairs(D d, hn::Vec<D> a, hn::Vec<D> b) {
  constexpr std::size_t bytes = Lanes * sizeof(hn::TFromD<D>);
  if constexpr (2 * Lanes == lanes_of<D>) {
    return {hn::ConcatLowerLower(d, b, a), hn::ConcatUpperUpper(d, b, a)};
  } else if constexpr (bytes == 16) {
    return {hn::OddEvenBlocks(hn::SwapAdjacentBlocks(b), a),
            hn::OddEvenBlocks(b, hn::SwapAdjacentBlocks(a))};
  } else if constexpr (bytes == 8) {
    const hn::Repartition<std::uint64_t, D> pieces;
    const auto x = hn::BitCast(pieces, a);
    const auto y = hn::BitCast(pieces, b);
    return {hn::BitCast(d, hn::InterleaveLower(pieces, x, y)),
            hn::BitCast(d, hn::InterleaveUpper(pieces, x, y))};
  } else {
    const hn::Repartition<hwy::UnsignedFromSize<bytes>, D> pieces;
    const hn::RepartitionToWide<decltype(pieces)> pairs;
    const auto a_down = hn::BitCast(pieces, hn::ShiftRight<8 * bytes>(hn::BitCast(pairs, a)));
    const auto b_up = hn::BitCast(pieces, hn::ShiftLeft<8 * bytes>(hn::BitCast(pairs, b)));
    return {hn::BitCast(d, hn::OddEven(b_up, hn::BitCast(pieces, a))),
            hn::BitCast(d, hn::OddEven(hn::BitCast(pieces, b), a_down))};
  }
}

/// Folds `Count` vectors at once, for a few instructions each. Each vector holds rows of
/// `Count * Lanes` states. In the result, the place of each such row has `Lanes` states for each
/// vector in turn. The vectors are `Step` apart.
template <class Operator, std::int64_t Count, std::int64_t Lanes, std::int64_t Step = 1, class D>
HWY_INLINE State<D, Operator::words> fold_lanes_together(D d,
                                                         const State<D, Operator::words>* states) {
  if constexpr (Count == 1) {
    return *states;
  } else {
    auto a = fold_lanes_together<Operator, Count / 2, 2 * Lanes, 2 * Step>(d, states);
    auto b = fold_lanes_together<Operator, Count / 2, 2 * Lanes, 2 * Step>(d, states + Step);
    unrolled<Operator::words>([&](auto w) FLIPFOLD_INLINED {
      State<D, 2> halves = transpose_pairs<Lanes>(d, a[w], b[w]);
      a[w] = halves[0];
      b[w] = halves[1];
    });
    return Operator::combine(d, a, b);
  }
}

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
