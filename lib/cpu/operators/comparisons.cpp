// The kernels that compare: min, max, any, all, argmin and argmax. See core/ordered_key.hpp.
#include <limits>

#include "cpu/simd/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/comparisons.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// The rows of a panel this small share the first-level cache, in whatever order they are read.
constexpr std::int64_t small_panel_bytes = 16 << 10;

struct Largest : OneWord<Largest> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Max(a, b); }
  template <class T>
  static constexpr T neutral = std::numeric_limits<T>::lowest();
};

/// Inverts the magnitude bits of the negative lanes. It is its own inverse.
template <class D>
HWY_INLINE hn::Vec<D> mirror_negatives(D d, hn::Vec<D> bits) {
  const auto magnitude = hn::Set(d, std::numeric_limits<hn::TFromD<D>>::max());
  return hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), magnitude));
}

template <class Key, bool Float>
struct ReadKey {
  using In = Key;
  using Lane = Key;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const std::byte* from, const KeyCode& code) {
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

/// A shortcut for floats that costs less than their keys. It keeps three elements, by their bits:
/// the greatest as a signed integer, and the greatest and the least as an unsigned one. The maximum
/// and the minimum are among them, and so is a NaN if there is one.
template <class Key>
struct Extremes {
  using In = Key;
  using Lane = Key;
  static constexpr int words = 3;

  /// Every lane must get a term, since the identity is not that of the keys.
  template <class D>
  static bool serves(D /*d*/, std::int64_t length) {
    return length >= 8 * lanes_of<D>;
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

template <class Key>
void update_from_columns(const ArgState& shared, const std::byte* keys, const std::byte* rows,
                         std::int64_t count, std::int64_t position, std::int64_t position_down) {
  const ArgState state = shared;  // As in FoldLoops::columns.
  const hn::ScalableTag<std::int64_t> d;
  const hn::Repartition<std::uint32_t, decltype(d)> halves;
  const auto widened = [&](const std::byte* from, std::int64_t j) HWY_ATTR {
    from += j * std::int64_t{sizeof(Key)};
    if constexpr (sizeof(Key) == 8) {
      return load(d, from);
    } else {
      return hn::PromoteTo(d, load_as<Key>(hn::Rebind<std::int32_t, decltype(d)>(), from));
    }
  };
  // A row's number has 32 bits at most, and a product of 64 is slow or missing.
  const auto times = [&](auto row, std::uint64_t factor) HWY_ATTR {
    return hn::BitCast(d, hn::MulEven(hn::BitCast(halves, row), broadcast(halves, factor)));
  };
  for (std::int64_t j = 0; j < count; j += lanes_of<decltype(d)>) {
    auto key = widened(keys, j);
    const auto row = widened(rows, j);
    auto at = hn::Add(hn::Set(d, position), times(row, position_down));
    if (position_down >> 32 != 0)
      at = hn::Add(at, hn::ShiftLeft<32>(times(row, position_down >> 32)));
    if (!state.is_empty) {
      const auto best = hn::LoadU(d, state.keys + j);
      const auto held = hn::LoadU(d, state.positions + j);
      at = hn::IfThenElse(hn::Eq(key, best), hn::Min(at, held),
                          hn::IfThenElse(hn::Gt(key, best), at, held));
      key = hn::Max(key, best);
    }
    hn::StoreU(key, d, state.keys + j);
    hn::StoreU(at, d, state.positions + j);
  }
}

template <class Key, bool Float>
struct KeyLoops {
  using Loops = FoldLoops<ReadKey<Key, Float>, Largest>;
  using D = typename Loops::D;
  using V = hn::Vec<D>;
  static constexpr std::int64_t lanes = Loops::lanes;
  static constexpr std::int64_t size = sizeof(Key);

  static void decode(std::byte* keys, std::int64_t count, const KeyCode& shared) {
    const KeyCode code = shared;
    const D d;
    for (std::int64_t j = 0; j < count; j += lanes) {
      const V key = load(d, keys + j * size);
      V bits = hn::Xor(hn::Add(key, broadcast(d, code.nans)), broadcast(d, code.flip));
      if constexpr (Float) {
        bits = hn::IfThenElse(hn::Lt(key, broadcast(d, code.first_nan)), mirror_negatives(d, bits),
                              broadcast(d, code.quiet_nan));
      }
      store(bits, d, keys + j * size);
    }
  }

  static HWY_INLINE V read(const std::byte* from, std::int64_t count, const ReadLimit& limit,
                           const KeyCode& code) {
    if (HWY_LIKELY(count >= lanes)) return ReadKey<Key, Float>::read(D(), from, code);
    return Loops::read_partial(from, count, limit, code)[0];
  }

  /// The same with a prefetch, and with all NaNs as one key.
  static HWY_INLINE V read_tied(const std::byte* from, std::int64_t count, const Panel& panel,
                                const KeyCode& code) {
    prefetch_rows<1, 1>(from, 0, panel.ahead);
    const V key = read(from, count, panel.limit, code);
    return Float ? hn::Min(key, broadcast(D(), code.first_nan)) : key;
  }

  static std::int64_t find(const Panel& row, std::int64_t key, const KeyCode& code) {
    const D d;
    const V wanted = hn::Set(d, static_cast<Key>(key));
    for (std::int64_t j = 0;; j += lanes) {
      const auto below = hn::Lt(read(row.data + j * size, row.length - j, row.limit, code), wanted);
      if (!hn::AllTrue(d, below)) return j + hn::FindFirstTrue(d, hn::Not(below));
    }
  }

  /// Takes `Rows` rows in order, so that a strict comparison keeps the first of equals.
  template <int Rows>
  static HWY_INLINE void search(std::byte* keys, std::byte* rows, const Panel& panel,
                                std::int64_t first, const KeyCode& code) {
    const D d;
    const std::byte* const row = panel.data + first * panel.row_stride;
    for (std::int64_t j = 0; j < panel.length; j += lanes) {
      V best = load(d, keys + j * size);
      V where = load(d, rows + j * size);
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const V key =
            read_tied(row + r * panel.row_stride + j * size, panel.length - j, panel, code);
        where = hn::IfThenElse(hn::Gt(key, best), hn::Set(d, static_cast<Key>(first + r)), where);
        best = hn::Max(best, key);
      }
      store(best, d, keys + j * size);
      store(where, d, rows + j * size);
    }
  }

  /// Takes all of a few rows, with no trip through memory between them.
  static HWY_INLINE void search_few(std::byte* keys, std::byte* rows, const Panel& panel,
                                    const KeyCode& code) {
    const D d;
    for (std::int64_t j = 0; j < panel.length; j += lanes) {
      const std::byte* from = panel.data + j * size;
      V best = read_tied(from, panel.length - j, panel, code);
      V where = hn::Zero(d);
      V row = where;
      for (std::int64_t r = 1; r < panel.rows; ++r) {
        const V key = read_tied(from += panel.row_stride, panel.length - j, panel, code);
        row = hn::Add(row, hn::Set(d, 1));
        where = hn::IfThenElse(hn::Gt(key, best), row, where);
        best = hn::Max(best, key);
      }
      store(best, d, keys + j * size);
      store(where, d, rows + j * size);
    }
  }

  static void search_columns(std::byte* keys, std::byte* rows, const Panel& shared,
                             const KeyCode& shared_code) {
    const KeyCode code = shared_code;
    Panel panel = shared;  // As in FoldLoops::columns.
    if (panel.rows > 0 && panel.rows * std::abs(panel.row_stride) <= small_panel_bytes)
      return search_few(keys, rows, panel, code);
    // Neighbouring rows are read together, so the next one is not ahead.
    if (panel.ahead == panel.row_stride) panel.ahead *= bands;
    Loops::clear(keys, panel.length);
    std::memset(rows, 0, static_cast<std::size_t>(ceil_div(panel.length, lanes) * lanes * size));
    std::int64_t r = 0;
    for (; r + bands <= panel.rows; r += bands) search<bands>(keys, rows, panel, r, code);
    for (; r < panel.rows; ++r) search<1>(keys, rows, panel, r, code);
  }

  /// Takes `Rows` rows side by side. Each lane keeps its best key and the number of its vector.
  template <int Rows>
  static HWY_INLINE void search_along(const ArgState& state, const Panel& panel, std::int64_t first,
                                      std::int64_t apart, const KeyCode& code) {
    static_assert(max_row_length / lanes - 1 <= std::numeric_limits<Key>::max());
    const D d;
    const std::byte* const row = panel.data + first * panel.row_stride;
    auto best = filled<Rows>(Loops::identity()[0]);
    auto where = filled<Rows>(hn::Zero(d));
    for (std::int64_t j = 0; j < panel.length; j += lanes) {
      const V number = hn::Set(d, static_cast<Key>(j / lanes));
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const V key =
            read_tied(row + r * apart * panel.row_stride + j * size, panel.length - j, panel, code);
        where[r] = hn::IfThenElse(hn::Gt(key, best[r]), number, where[r]);
        best[r] = hn::Max(best[r], key);
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      const Key key = fold_lanes<Largest>(d, best[r]);
      const V earliness =
          hn::IfThenElse(hn::Eq(best[r], hn::Set(d, key)), hn::Not(where[r]), Loops::identity()[0]);
      const Key earliest = fold_lanes<Largest>(d, earliness);
      const auto first_best =
          hn::And(hn::Eq(best[r], hn::Set(d, key)), hn::Eq(earliness, hn::Set(d, earliest)));
      const std::int64_t index = ~std::int64_t{earliest} * lanes + hn::FindFirstTrue(d, first_best);
      state.update(first + r * apart, key, panel.position + index * panel.position_along);
    }
  }

  static void search_rows(const ArgState& shared_state, const Panel& shared,
                          const KeyCode& shared_code) {
    const ArgState state = shared_state;
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const std::int64_t band = panel.rows / bands;
    for (std::int64_t r = 0; r < band; ++r) search_along<bands>(state, panel, r, band, code);
    for (std::int64_t r = bands * band; r < panel.rows; ++r)
      search_along<1>(state, panel, r, 0, code);
  }

  static constexpr KeyKernels kernels{&largest<Key, Float>, decode,      find,
                                      search_columns,       search_rows, update_from_columns<Key>};
};

template <class Key>
const KeyKernels* of_width(bool floating) {
  return floating ? &KeyLoops<Key, true>::kernels : &KeyLoops<Key, false>::kernels;
}

const KeyKernels* key_kernels_here(DType type) {
  switch (size_of(type)) {
    case 1: return &KeyLoops<std::int8_t, false>::kernels;
    case 2: return of_width<std::int16_t>(is_float(type));
    case 4: return of_width<std::int32_t>(is_float(type));
    default: return of_width<std::int64_t>(is_float(type));
  }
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
