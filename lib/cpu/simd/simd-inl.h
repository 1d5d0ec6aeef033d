// What the kernels need of Highway and not every supported version of it has. Like all -inl.h
// files, this is included once per SIMD target.
#if defined(FLIPFOLD_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_SIMD_INL_H
#undef FLIPFOLD_CPU_SIMD_INL_H
#else
#define FLIPFOLD_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu/runtime/read_limit.hpp"
#include "flipfold/float16.hpp"

/// Follows the parameters of a lambda in a kernel.
#define FLIPFOLD_INLINED HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The portable target works lane by lane. It goes without the loops that are unrolled the most,
/// which would take longer to compile for it than for all the others together.
inline constexpr bool has_vectors = HWY_TARGET != HWY_EMU128;

/// Every target that is compiled has vectors of a fixed size.
template <class D>
inline constexpr auto lanes_of = static_cast<std::int64_t>(hn::MaxLanes(D()));

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  return hn::LoadU(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> v, D d, std::byte* to) {
  hn::StoreU(v, d, reinterpret_cast<hn::TFromD<D>*>(to));
}

/// Calls `visit` with each index below `Count`, as a constant. GCC may keep an array of vectors in
/// memory if a loop indexes it, even a loop that it then unrolls, or if it is declared const.
template <std::size_t Count>
HWY_INLINE void unrolled(const auto& visit) {
  [&]<int... I>(std::integer_sequence<int, I...>) FLIPFOLD_INLINED {
    (visit(std::integral_constant<int, I>()), ...);
  }(std::make_integer_sequence<int, Count>());
}

/// An array of what `make` returns for each such index, in turn.
template <std::size_t Count>
HWY_INLINE auto generated(const auto& make) {
  return [&]<int... I>(std::integer_sequence<int, I...>) FLIPFOLD_INLINED {
    return std::array<decltype(make(std::integral_constant<int, 0>())), Count>{
        make(std::integral_constant<int, I>())...};
  }(std::make_integer_sequence<int, Count>());
}

/// On Arm, std::array's own constructor lacks the target's attributes, and cannot make a vector.
template <std::size_t Count, class T>
HWY_INLINE std::array<T, Count> filled(const T& value) {
  return generated<Count>([&](int) FLIPFOLD_INLINED { return value; });
}

/// Returns `at`, and moves it on in a way that the compiler cannot see through. It would otherwise
/// work out every row's address beforehand, and have no registers to keep them in.
template <class Byte>
HWY_INLINE Byte* step_on(Byte*& at, std::int64_t stride) {
  auto address = reinterpret_cast<std::intptr_t>(at);
  asm volatile("" : "+r"(address));
  at = reinterpret_cast<Byte*>(address + stride);  // NOLINT(performance-no-int-to-ptr)
  return reinterpret_cast<Byte*>(address);         // NOLINT(performance-no-int-to-ptr)
}

/// The lanes of a vector, in pieces of `Lanes` that start `step` bytes apart.
template <std::int64_t Lanes>
struct Pieces {
  const std::byte* first;
  std::int64_t step;
};

template <class D, std::int64_t Lanes>
HWY_INLINE hn::Vec<D> load(D d, Pieces<Lanes> from) {
  constexpr std::int64_t count = lanes_of<D> / Lanes;
  const auto [first, step] = from;
  if constexpr (count == 1) {
    return load(d, first);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  } else if constexpr (count == 4 && sizeof(hn::Vec<D>) == 64) {
    // Combining halves would take half as many instructions again.
    const hn::Full128<std::uint8_t> block;
    auto v = _mm512_castsi128_si512(load(block, first).raw);
    v = _mm512_inserti32x4(v, load(block, first + step).raw, 1);
    v = _mm512_inserti32x4(v, load(block, first + 2 * step).raw, 2);
    v = _mm512_inserti32x4(v, load(block, first + 3 * step).raw, 3);
    return hn::BitCast(d, hn::Vec512<std::uint8_t>{v});
#endif
  } else {
    const hn::Repartition<hwy::UnsignedFromSize<sizeof(hn::TFromD<D>)>, D> bits;
    const hn::Half<decltype(bits)> half;
    return hn::BitCast(d,
                       hn::Combine(bits, load(half, Pieces<Lanes>{first + count / 2 * step, step}),
                                   load(half, from)));
  }
}

/// Tables of bytes for `load_narrow_triples`. Three blocks of 16 bytes have whole triples, and each
/// member of the triples lies in a different lane of each block.
template <std::size_t Size, std::size_t Bytes>
struct TripleTables {
  using Table = std::array<std::uint8_t, Bytes>;
  std::array<Table, 3> thirds{};  ///< Set in the lanes whose number leaves each remainder by 3.
  std::array<Table, 3> order{};   ///< For each member, where the triples in turn have it.

  constexpr TripleTables() {
    for (std::size_t i = 0; i < Bytes; ++i) {
      const std::size_t lane = i % 16 / Size;
      thirds[lane % 3][i] = 0xff;
      for (std::size_t j = 0; j < 3; ++j) order[j][i] = ((3 * lane + j) * Size + i % Size) % 16;
    }
  }
};

/// Deinterleaves triples with three shuffles, where Highway has nine for narrow lanes.
template <class D>
HWY_INLINE std::array<hn::Vec<D>, 3> load_narrow_triples(D d, const std::byte* from) {
  const hn::Repartition<std::uint8_t, D> bytes;
  constexpr std::size_t size = sizeof(hn::TFromD<D>);
  static constexpr TripleTables<size, lanes_of<decltype(bytes)>> tables;
  const auto block = [&](int k) HWY_ATTR {
    return load(bytes, Pieces<16>{from + std::int64_t{16} * k, 48});
  };
  const auto member = [&](std::size_t j) HWY_ATTR {
    const auto lanes_in = [&](std::size_t k) HWY_ATTR {
      return hn::LoadU(bytes, tables.thirds[(j + 2 * k * 16 / size) % 3].data());
    };
    const auto picked = hn::IfVecThenElse(lanes_in(0), block(0),
                                          hn::IfVecThenElse(lanes_in(1), block(1), block(2)));
    return hn::BitCast(d, hn::TableLookupBytes(picked, hn::LoadU(bytes, tables.order[j].data())));
  };
  return {member(0), member(1), member(2)};
}

/// The same for lanes of 4 or 8 bytes, which can be shuffled across a whole vector.
template <class D>
HWY_INLINE std::array<hn::Vec<D>, 3> load_wide_triples(D d, const hn::TFromD<D>* from) {
  const hn::RebindToSigned<D> di;
  using Index = hn::TFromD<decltype(di)>;
  constexpr int lanes = lanes_of<D>;
  static constexpr auto thirds = [] {
    std::array<Index, lanes> remainders{};
    for (int i = 0; i < lanes; ++i) remainders[i] = i % 3;
    return remainders;
  }();
  const auto numbers = hn::Iota(di, 0);
  const auto firsts = hn::Add(hn::Add(numbers, numbers), numbers);
  auto v = generated<3>([&](int k) FLIPFOLD_INLINED { return hn::LoadU(d, from + k * lanes); });
  return generated<3>([&](int j) FLIPFOLD_INLINED {
    const auto lanes_in = [&](int k) FLIPFOLD_INLINED {
      return hn::RebindMask(
          d, hn::Eq(hn::LoadU(di, thirds.data()), hn::Set(di, (j + 2 * k * lanes) % 3)));
    };
    const auto picked = hn::IfThenElse(lanes_in(0), v[0], hn::IfThenElse(lanes_in(1), v[1], v[2]));
    const auto order = hn::And(hn::Add(firsts, hn::Set(di, j)), hn::Set(di, lanes - 1));
    return hn::TableLookupLanes(picked, hn::IndicesFromVec(d, order));
  });
}

/// Vector `j` has element `j` of each of the rows of `Length` that follow each other at `from`.
template <int Length, class D>
HWY_INLINE auto load_interleaved(D d, const hn::TFromD<D>* from) {
  auto v = filled<Length>(hn::Zero(d));
  static_assert(Length <= 4);
  if constexpr (Length == 1) v[0] = hn::LoadU(d, from);
  if constexpr (Length == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
  if constexpr (Length == 3 && sizeof(*from) <= 2) {
    v = load_narrow_triples(d, reinterpret_cast<const std::byte*>(from));
  } else if constexpr (Length == 3 && sizeof(v[0]) > 16) {
    v = load_wide_triples(d, from);
  } else if constexpr (Length == 3) {
    hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
  }
  if constexpr (Length == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
  return v;
}

/// Highway 1.0.3 reverses no bytes.
template <class D>
HWY_INLINE hn::Vec<D> reversed(D d, hn::Vec<D> v) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    const hn::Repartition<std::uint16_t, D> pairs;
    const auto swapped = hn::Reverse(pairs, hn::BitCast(pairs, v));
    return hn::BitCast(d, hn::Or(hn::ShiftLeft<8>(swapped), hn::ShiftRight<8>(swapped)));
  } else {
    return hn::Reverse(d, v);
  }
}

/// The low bits of `bits` in every lane.
template <class D>
HWY_INLINE hn::Vec<D> broadcast(D d, std::uint64_t bits) {
  return hn::Set(d, static_cast<hn::TFromD<D>>(bits));
}

/// Highway 1.0.3 gets infinity and NaN wrong where the hardware has no such conversion.
template <class D>
HWY_INLINE hn::Vec<D> load_f16(D d, auto from) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::PromoteTo(d, load(hn::Rebind<hwy::float16_t, D>(), from));
#else
  const hn::RebindToSigned<D> di;
  const auto bits = hn::PromoteTo(di, load(hn::Rebind<std::uint16_t, D>(), from));
  const auto magnitude = hn::And(bits, hn::Set(di, 0x7fff));
  const auto rebias = hn::IfThenElse(hn::Gt(magnitude, hn::Set(di, 0x7bff)),
                                     hn::Set(di, 0x70000000), hn::Set(di, 0x38000000));
  const auto subnormal = hn::Mul(hn::ConvertTo(d, magnitude), hn::Set(d, 0x1p-24F));
  const auto word =
      hn::IfThenElse(hn::Lt(magnitude, hn::Set(di, 0x400)), hn::BitCast(di, subnormal),
                     hn::Add(hn::ShiftLeft<13>(magnitude), rebias));
  return hn::BitCast(d, hn::Or(word, hn::ShiftLeft<16>(hn::Xor(bits, magnitude))));
#endif
}

/// Loads a vector's worth of `In`, and widens it to the lanes of `d`. `from` is an address, or
/// Pieces.
template <class In, class D>
HWY_INLINE hn::Vec<D> load_as(D d, auto from) {
  if constexpr (std::is_same_v<In, hn::TFromD<D>>) {
    return load(d, from);
  } else if constexpr (std::is_same_v<In, Float16>) {
    return load_f16(d, from);
  } else if constexpr (std::is_same_v<In, BFloat16>) {
    return hn::BitCast(d,
                       hn::ShiftLeft<16>(load_as<std::uint16_t>(hn::RebindToUnsigned<D>(), from)));
  } else if constexpr (std::is_integral_v<In> && std::is_signed_v<In>) {
    const hn::RebindToSigned<D> di;
    return hn::BitCast(d, hn::PromoteTo(di, load(hn::Rebind<In, D>(), from)));
  } else {
    return hn::PromoteTo(d, load(hn::Rebind<In, D>(), from));
  }
}

/// Where a vector of `Bytes` can be loaded, of which only the first `valid` bytes matter: `from`
/// itself if the limit allows, and otherwise a copy.
template <std::int64_t Bytes>
class PartialVector {
 public:
  HWY_INLINE const std::byte* at(const std::byte* from, std::int64_t valid,
                                 const ReadLimit& limit) {
    return HWY_LIKELY(limit.allows(from, valid, Bytes)) ? from : copy(from, valid);
  }

 private:
  HWY_NOINLINE const std::byte* copy(const std::byte* from, std::int64_t valid) {
    copy_ = {};
    std::memcpy(copy_.data(), from, static_cast<std::size_t>(std::min(valid, Bytes)));
    return copy_.data();
  }

  alignas(8) std::array<std::byte, static_cast<std::size_t>(Bytes)> copy_;
};

/// Writes whole, aligned cache lines past the cache.
inline void stream_lines(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  for (std::int64_t at = 0; at < bytes; at += lanes_of<decltype(d)>) {
    hn::Stream(load(d, from + at), d, reinterpret_cast<std::uint8_t*>(to + at));
  }
}

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
