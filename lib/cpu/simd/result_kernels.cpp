#include "cpu/simd/result_kernels.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/result_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
void divide(std::byte* values, std::int64_t count, double divisor) {
  T* const x = reinterpret_cast<T*>(values);
  const auto by = static_cast<T>(divisor);
  if (std::has_single_bit(static_cast<std::uint64_t>(divisor))) {
    for (std::int64_t i = 0; i < count; ++i) x[i] *= 1 / by;  // The same bits, and far sooner.
  } else {
    for (std::int64_t i = 0; i < count; ++i) x[i] /= by;
  }
}

/// A quotient by way of the reciprocal, corrected by its exact remainder, is correctly rounded:
/// that of whole numbers is never as near to a tie as what error is left.
void divide_whole(std::byte* values, std::int64_t count, double divisor) {
#if HWY_NATIVE_FMA && HWY_HAVE_FLOAT64
  const hn::ScalableTag<double> d;
  const auto by = hn::Set(d, divisor);
  const auto reciprocal = hn::Set(d, 1 / divisor);
  if (divisor >= 1 && divisor < 0x1p40) {
    for (std::int64_t at = 0; at < 8 * count; at += 8 * lanes_of<decltype(d)>) {
      const auto x = load(d, values + at);
      const auto quotient = hn::Mul(x, reciprocal);
      store(hn::MulAdd(hn::NegMulAdd(quotient, by, x), reciprocal, quotient), d, values + at);
    }
    return;
  }
#endif
  divide<double>(values, count, divisor);
}

template <class T>
void interleave(std::byte* to, const std::byte* first, const std::byte* second,
                std::int64_t count) {
  T* HWY_RESTRICT const out = reinterpret_cast<T*>(to);
  for (std::int64_t i = 0; i < count; ++i) {
    out[2 * i] = reinterpret_cast<const T*>(first)[i];
    out[2 * i + 1] = reinterpret_cast<const T*>(second)[i];
  }
}

const ResultKernels* result_kernels_here() {
  static constexpr ResultKernels kernels{divide<float>,
                                         divide<double>,
                                         divide_whole,
                                         {interleave<std::uint8_t>, interleave<std::uint16_t>,
                                          interleave<std::uint32_t>, interleave<std::uint64_t>},
                                         stream_lines};
  return &kernels;
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(result_kernels_here);

const ResultKernels& result_kernels() { return *HWY_DYNAMIC_DISPATCH(result_kernels_here)(); }

}  // namespace flipfold::detail::cpu
#endif
