// The kernels that compare: min, max, any and all.
#include <limits>

#include "cpu/simd/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/comparisons.cpp"
#include <hwy/foreach_target.h>

#include "cpu/operators/keys-inl.h"
#include "cpu/simd/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// Inverts the magnitude bits of the negative lanes. It is its own inverse.
template <class D>
HWY_INLINE hn::Vec<D> mirror_negatives(D d, hn::Vec<D> bits) {
  const auto magnitude = hn::Set(d, std::numeric_limits<hn::TFromD<D>>::max());
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), magnitude));
}

/// A shortcut for floats that costs less than their keys. It keeps three elements, by their bits:
/// the greatest as a signed integer, and the greatest and the least as an unsigned one. The maximum
/// and the minimum are among them, and so is a NaN if there is one.
template <class Key>
struct Extremes {
  using In = Key;
  using Lane = Key;
  static constexpr int words = 3;

  /// Every lane must get a term, since the identity is not that of the keys. A NaN that is to lose
  /// would hide the term that wins.
  template <class D>
  static bool serves(D /*d*/, std::int64_t length, const KeyCode& code) {
    return length >= 8 * lanes_of<D> && !code.nans_lose();
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const std::byte* from, const KeyCode& code) {
    return hn::And(load(d, from), broadcast(d, code.mask));
  }

  template <class D>
  static HWY_INLINE State<D, 3> identity(D d) {
    return {hn::Set(d, std::numeric_limits<Key>::lowest()), hn::Zero(d), hn::Set(d, -1)};
  }

  template <class D>
  static HWY_INLINE State<D, 3> lift(D /*d*/, hn::Vec<D> x) {
    return {x, x, x};
  }

  template <class D>
  static HWY_INLINE State<D, 3> combine(D d, State<D, 3> a, State<D, 3> b) {
    const hn::RebindToUnsigned<D> u;
    return {hn::Max(a[0], b[0]),
            hn::BitCast(d, hn::Max(hn::BitCast(u, a[1]), hn::BitCast(u, b[1]))),
            hn::BitCast(d, hn::Min(hn::BitCast(u, a[2]), hn::BitCast(u, b[2])))};
  }

  template <class D>
  static HWY_INLINE State<D, 1> rejoin(D d, State<D, 3> kept, const KeyCode& code) {
    const auto key = [&](int w) HWY_ATTR { return ReadKey<Key, true>::key_of(d, kept[w], code); };
    return {hn::Max(hn::Max(key(0), key(1)), key(2))};
  }
};

/// Only AVX-512 has one instruction for the greater of two 64-bit integers.
template <class Key>
constexpr bool has_cheap_max = sizeof(Key) < 8 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);

template <class Key, bool Float>
constexpr Fold largest =
    FoldLoops<ReadKey<Key, Float>, Largest,
              std::conditional_t<Float && has_cheap_max<Key>, Extremes<Key>,
                                 void>>::fold(unlimited_steps, true, &largest<Key, false>);

template <class Key, bool Float>
void decode(std::byte* keys, std::int64_t count, const KeyCode& shared) {
  const KeyCode code = shared;
  const hn::ScalableTag<Key> d;
  constexpr std::int64_t size = sizeof(Key);
  for (std::int64_t j = 0; j < count; j += lanes_of<decltype(d)>) {
    const auto key = load(d, keys + j * size);
    auto bits = hn::Xor(hn::Add(key, broadcast(d, code.nans)), broadcast(d, code.flip));
    if constexpr (Float) {
      const auto is_number = code.nans_lose() ? hn::Gt(key, broadcast(d, code.last_nan()))
                                              : hn::Lt(key, broadcast(d, code.first_nan));
      bits = hn::IfThenElse(is_number, mirror_negatives(d, bits), broadcast(d, code.quiet_nan));
    }
    store(bits, d, keys + j * size);
  }
}

const KeyKernels* key_kernels_here(DType type) {
  return with_key_reader(type, []<class Key, bool Float>(ReadKey<Key, Float>) {
    static constexpr KeyKernels kernels{&largest<Key, Float>, decode<Key, Float>};
    return &kernels;
  });
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(key_kernels_here);

const KeyKernels& key_kernels(DType type) { return *HWY_DYNAMIC_DISPATCH(key_kernels_here)(type); }

}  // namespace flipfold::detail::cpu
#endif
