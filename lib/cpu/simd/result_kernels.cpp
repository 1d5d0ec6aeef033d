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
void divide(std::byte* to, const std::byte* from, std::int64_t count, double divisor) {
  T* HWY_RESTRICT const out = reinterpret_cast<T*>(to);
  const T* const x = reinterpret_cast<const T*>(from);
  const auto by = static_cast<T>(divisor);
  if (std::has_single_bit(static_cast<std::uint64_t>(divisor))) {
    // The same bits, and far sooner.
    for (std::int64_t i = 0; i < count; ++i) out[i] = x[i] * (1 / by);
  } else {
    for (std::int64_t i = 0; i < count; ++i) out[i] = x[i] / by;
  }
}

template <class D, class V>
HWY_INLINE hn::Vec<D> as_float(D d, V whole) {
  if constexpr (std::is_same_v<V, hn::Vec<D>>) {
    return whole;
  } else if constexpr (sizeof(hn::TFromD<D>) == 4) {
    return hn::ConvertTo(d, whole);
  } else {
    return hn::PromoteTo(d, whole);
  }
}

/// A quotient by way of the reciprocal, corrected by its exact remainder, is correctly rounded:
/// that of whole numbers is never as near to a tie as what error is left.
template <class Whole, class T>
void divide_whole(std::byte* to, const std::byte* from, std::int64_t count, double divisor) {
  T* HWY_RESTRICT const out = reinterpret_cast<T*>(to);
  const auto* const x = reinterpret_cast<const Whole*>(from);
  const auto by = static_cast<T>(divisor);
  std::int64_t i = 0;
#if HWY_NATIVE_FMA && HWY_HAVE_FLOAT64
  const hn::ScalableTag<T> d;
  const hn::Rebind<Whole, decltype(d)> whole;
  const auto reciprocal = hn::Set(d, 1 / by);
  const double most = sizeof(T) == 4 ? 0x1p16 : 0x1p40;
  for (; divisor >= 1 && divisor <= most && i + lanes_of<decltype(d)> <= count;
       i += lanes_of<decltype(d)>) {
    const auto dividend = as_float(d, hn::LoadU(whole, x + i));
    const auto quotient = hn::Mul(dividend, reciprocal);
    const auto remainder = hn::NegMulAdd(quotient, hn::Set(d, by), dividend);
    hn::StoreU(hn::MulAdd(remainder, reciprocal, quotient), d, out + i);
  }
#endif
  for (; i < count; ++i) out[i] = static_cast<T>(x[i]) / by;
}

void divide_each(std::byte* to, const std::byte* from, std::int64_t count,
                 const std::int64_t* divisors) {
  double* HWY_RESTRICT const out = reinterpret_cast<double*>(to);
  const auto* const x = reinterpret_cast<const double*>(from);
  for (std::int64_t i = 0; i < count; ++i) out[i] = x[i] / static_cast<double>(divisors[i]);
}

template <class T>
void root(std::byte* to, const std::byte* from, std::int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  for (std::int64_t i = 0; i < count; i += lanes) {
    const auto roots = hn::Sqrt(hn::Abs(load(d, from + i * sizeof(T))));
    HWY_ALIGN std::array<std::byte, lanes * sizeof(T)> last;
    store(roots, d, i + lanes <= count ? to + i * sizeof(T) : last.data());
    if (i + lanes > count) std::memcpy(to + i * sizeof(T), last.data(), (count - i) * sizeof(T));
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

template <class Bits>
bool has_nan(const std::byte* from, std::int64_t count, std::uint64_t infinity) {
  const hn::ScalableTag<Bits> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  const auto* const x = reinterpret_cast<const Bits*>(from);
  auto largest = hn::Zero(d);
  std::int64_t i = 0;
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes)
    largest = hn::Max(largest, hn::ShiftLeft<1>(hn::LoadU(d, x + i)));
  const auto doubled_infinity = static_cast<Bits>(infinity << 1);
  return !hn::AllFalse(d, hn::Gt(largest, hn::Set(d, doubled_infinity))) ||
         std::any_of(x + i, x + count,
                     [=](Bits one) { return static_cast<Bits>(one << 1) > doubled_infinity; });
}

const ResultKernels* result_kernels_here() {
  static constexpr ResultKernels kernels{
      divide<float>,
      divide<double>,
      divide_whole<std::int32_t, float>,
      divide_whole<std::int32_t, double>,
      divide_whole<double, double>,
      divide_each,
      root<float>,
      root<double>,
      {interleave<std::uint8_t>, interleave<std::uint16_t>, interleave<std::uint32_t>,
       interleave<std::uint64_t>},
      {has_nan<std::uint16_t>, has_nan<std::uint32_t>, has_nan<std::uint64_t>},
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
