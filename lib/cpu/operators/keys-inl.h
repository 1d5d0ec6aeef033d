// The operator and the reader of everything that compares. See core/ordered_key.hpp.
#if defined(FLIPFOLD_CPU_KEYS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_KEYS_INL_H
#undef FLIPFOLD_CPU_KEYS_INL_H
#else
#define FLIPFOLD_CPU_KEYS_INL_H
#endif

#include <limits>

#include "cpu/simd/operator-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

struct Largest : OneWord<Largest> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Max(a, b); }
  template <class T>
  static constexpr T neutral = std::numeric_limits<T>::lowest();
};

template <class Key, bool Float>
struct ReadKey {
  using In = Key;
  using Lane = Key;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, auto from, const KeyCode& code) {
    return key_of(d, load(d, from), code);
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> key_of(D d, hn::Vec<D> element, const KeyCode& code) {
    const auto bits = hn::And(element, broadcast(d, code.mask));
    if constexpr (Float) {
      // In this order, each pair of operations is one instruction of AVX-512.
      const auto magnitude =
          static_cast<Key>(code.mask) < 0 ? std::numeric_limits<Key>::max() : Key{0};
      const auto inverted = hn::Xor(hn::And(hn::BroadcastSignBit(element), hn::Set(d, magnitude)),
                                    broadcast(d, code.flip));
      return hn::Sub(hn::Xor(bits, inverted), broadcast(d, code.nans));
    } else {
      return hn::Xor(bits, broadcast(d, code.flip));
    }
  }
};

/// Calls `visit` with a ReadKey for elements of this type.
HWY_INLINE auto with_key_reader(DType type, const auto& visit) {
  const auto of_width = [&]<class Key>(Key) HWY_ATTR {
    return is_float(type) ? visit(ReadKey<Key, true>()) : visit(ReadKey<Key, false>());
  };
  switch (size_of(type)) {
    case 1: return visit(ReadKey<std::int8_t, false>());
    case 2: return of_width(std::int16_t{});
    case 4: return of_width(std::int32_t{});
    default: return of_width(std::int64_t{});
  }
}

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
