// Plain loops, compiled once per SIMD target for the compiler to vectorise.
#include "cpu/simd/convert_kernels.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/convert_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
constexpr bool is_16_bit_float = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// Takes whole vectors, where the hardware has the conversion. Returns how many elements that was.
template <class From, class To>
std::int64_t convert_f16([[maybe_unused]] std::byte* to, [[maybe_unused]] const std::byte* from,
                         [[maybe_unused]] std::int64_t count) {
  std::int64_t i = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::ScalableTag<float> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  if constexpr (std::is_same_v<From, Float16> && std::is_same_v<To, float>) {
    for (; i + lanes <= count; i += lanes) store(load_f16(d, from + 2 * i), d, to + 4 * i);
  } else if constexpr (std::is_same_v<From, float> && std::is_same_v<To, Float16>) {
    const hn::Rebind<hwy::float16_t, decltype(d)> half;
    const auto nan = hn::Set(d, std::numeric_limits<float>::quiet_NaN());
    for (; i + lanes <= count; i += lanes) {
      const auto x = load(d, from + 4 * i);  // Like Float16, it keeps only the sign of a NaN.
      store(hn::DemoteTo(half, hn::IfThenElse(hn::IsNaN(x), hn::CopySign(nan, x), x)), half,
            to + 2 * i);
    }
  }
#endif
  return i;
}

template <class From, class To>
void convert(std::byte* to, const std::byte* from, std::int64_t count) {
  To* HWY_RESTRICT const out = reinterpret_cast<To*>(to);
  const From* HWY_RESTRICT const in = reinterpret_cast<const From*>(from);
  for (std::int64_t i = convert_f16<From, To>(to, from, count); i < count; ++i) {
    if constexpr (is_16_bit_float<From> || is_16_bit_float<To>) {
      out[i] = static_cast<To>(static_cast<float>(in[i]));
    } else if constexpr (std::is_same_v<From, std::uint64_t> && std::is_same_v<To, double>) {
      // Only the sum rounds. Without AVX-512, a cast would branch on the top bit.
      out[i] = 0x1p32 * static_cast<std::uint32_t>(in[i] >> 32) + static_cast<std::uint32_t>(in[i]);
    } else {
      out[i] = static_cast<To>(in[i]);  // NOLINT(bugprone-signed-char-misuse): i8 is a number
    }
  }
}

template <class Bits>
void copy(std::byte* to, const std::byte* from, std::int64_t count) {
  std::memcpy(to, from, static_cast<std::size_t>(count) * sizeof(Bits));
}

template <class From>
Convert conversion_from(DType to) {
  if (size_of(to) == sizeof(From) && to != DType::boolean &&
      is_float(to) == is_float(dtype_of<From>)) {
    return copy<From>;
  }
  if (to == DType::f32) return convert<From, float>;
  if (to == DType::f64) return convert<From, double>;
  if constexpr (std::is_floating_point_v<From>) {
    return to == DType::f16 ? convert<From, Float16> : convert<From, BFloat16>;
  } else if constexpr (std::is_integral_v<From>) {
    using Bits = std::make_unsigned_t<From>;  // The sign matters only when widening.
    if (to == DType::boolean) return convert<Bits, bool>;
    switch (size_of(to)) {
      case 1: return convert<Bits, std::uint8_t>;
      case 2: return convert<Bits, std::uint16_t>;
      case 4: return convert<From, std::uint32_t>;
      default: return convert<From, std::uint64_t>;
    }
  } else {
    return nullptr;
  }
}

template <class T, Map Mapping>
HWY_INLINE T mapped(T x) {
  if constexpr (Mapping == Map::nonzero) {
    return x != 0 ? 1 : 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return Mapping == Map::abs ? std::abs(x) : x * x;
  } else {
    using Wide = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    const auto bits = static_cast<Wide>(x);  // NOLINT(bugprone-signed-char-misuse): as above
    return static_cast<T>(Mapping == Map::square ? bits * bits : x < 0 ? 0 - bits : bits);
  }
}

template <class T, Map Mapping>
void map_in_place(std::byte* values, std::int64_t count) {
  T* const x = reinterpret_cast<T*>(values);
  for (std::int64_t i = 0; i < count; ++i) x[i] = mapped<T, Mapping>(x[i]);
}

template <class T>
MapInPlace map_of(Map map) {
  switch (map) {
    case Map::abs: return map_in_place<T, Map::abs>;
    case Map::square: return map_in_place<T, Map::square>;
    case Map::nonzero: return map_in_place<T, Map::nonzero>;
    default: return nullptr;
  }
}

Convert find_conversion_here(DType from, DType to) {
  switch (from) {
    case DType::i8: return conversion_from<std::int8_t>(to);
    case DType::i16: return conversion_from<std::int16_t>(to);
    case DType::i32: return conversion_from<std::int32_t>(to);
    case DType::i64: return conversion_from<std::int64_t>(to);
    case DType::u8: return conversion_from<std::uint8_t>(to);
    case DType::u16: return conversion_from<std::uint16_t>(to);
    case DType::u32: return conversion_from<std::uint32_t>(to);
    case DType::u64: return conversion_from<std::uint64_t>(to);
    case DType::f16: return conversion_from<Float16>(to);
    case DType::bf16: return conversion_from<BFloat16>(to);
    case DType::f32: return conversion_from<float>(to);
    default: return conversion_from<double>(to);
  }
}

/// No recipe takes `abs` of an unsigned type, and the other maps do not look at the sign.
MapInPlace find_map_here(Map map, DType type) {
  if (is_float(type)) return type == DType::f32 ? map_of<float>(map) : map_of<double>(map);
  switch (size_of(type)) {
    case 1: return map_of<std::int8_t>(map);
    case 2: return map_of<std::int16_t>(map);
    case 4: return map_of<std::int32_t>(map);
    default: return map_of<std::int64_t>(map);
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_conversion_here);
HWY_EXPORT(find_map_here);

Convert find_conversion(DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(find_conversion_here)(from, to);
}

MapInPlace find_map(Map map, DType type) { return HWY_DYNAMIC_DISPATCH(find_map_here)(map, type); }

}  // namespace flipfold::detail::cpu
#endif
