// Transposing in registers. A square has as many rows as 16 bytes have elements, and lies in one
// block of 16 bytes in each of that many vectors.
#if defined(FLIPFOLD_CPU_SQUARES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_SQUARES_INL_H
#undef FLIPFOLD_CPU_SQUARES_INL_H
#else
#define FLIPFOLD_CPU_SQUARES_INL_H
#endif

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// Transposes the square in each block. It interleaves the upper half of the rows with the lower,
/// log2(Side) times over.
template <std::size_t Done = 1, class D, std::size_t Side>
HWY_INLINE std::array<hn::Vec<D>, Side> transposed_squares(D d,
                                                           const std::array<hn::Vec<D>, Side>& v) {
  if constexpr (Done == Side) {
    return v;
  } else {
    return transposed_squares<2 * Done>(
        d, generated<Side>([&](auto r) FLIPFOLD_INLINED {
          if constexpr (r % 2 == 0)
            return hn::InterleaveLower(d, v[r / 2], v[r / 2 + Side / 2]);
          else
            return hn::InterleaveUpper(d, v[r / 2], v[r / 2 + Side / 2]);
        }));
  }
}

/// The first 16 bytes of as many rows as a vector has lanes, as a vector for each column.
template <class D>
HWY_INLINE auto load_columns(D d, const std::byte* from, std::int64_t stride) {
  constexpr std::int64_t side = 16 / sizeof(hn::TFromD<D>);
  return transposed_squares(d, generated<side>([&](int) FLIPFOLD_INLINED {
                              return load(d, Pieces<side>{step_on(from, stride), side * stride});
                            }));
}

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
