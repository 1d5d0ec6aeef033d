#include "cpu/result_kernels.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/result_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.h"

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
