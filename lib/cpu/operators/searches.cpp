// The kernels of argmin and argmax.
#include "cpu/simd/search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/searches.cpp"
#include <hwy/foreach_target.h>

#include "cpu/operators/keys-inl.h"
#include "cpu/simd/short_rows-inl.h"
#include "cpu/simd/squares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// The rows of a panel this small share the first-level cache, in whatever order they are read.
constexpr std::int64_t small_panel_bytes = 16 << 10;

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
struct SearchLoops {
  using Steps = FoldSteps<ReadKey<Key, Float>, Largest>;
  using D = typename Steps::D;
  using V = hn::Vec<D>;
  static constexpr std::int64_t lanes = Steps::lanes;
  static constexpr std::int64_t size = sizeof(Key);

  static HWY_INLINE V lowest() { return Steps::identity()[0]; }

  /// Makes all NaNs one key.
  static HWY_INLINE V tied(V key, const KeyCode& code) {
    return Float ? hn::Min(key, broadcast(D(), code.first_nan)) : key;
  }

  static HWY_INLINE V read(const std::byte* from, std::int64_t count, const ReadLimit& limit,
                           const KeyCode& code) {
    if (HWY_LIKELY(count >= lanes)) return ReadKey<Key, Float>::read(D(), from, code);
    return Steps::read_partial(from, count, limit, code)[0];
  }

  /// The same with a prefetch, and with all NaNs as one key.
  static HWY_INLINE V read_tied(const std::byte* from, std::int64_t count, const Panel& panel,
                                const KeyCode& code) {
    prefetch_rows<1, 1>(from, 0, panel.ahead);
    return tied(read(from, count, panel.limit, code), code);
  }

  static std::int64_t find(const Panel& row, std::int64_t key, const KeyCode& code) {
    const D d;
    const V wanted = hn::Set(d, static_cast<Key>(key));
    std::int64_t j = 0;
    if (!Float || key < static_cast<Key>(code.first_nan)) {  // Then only one element has that key.
      auto bits = static_cast<Key>((static_cast<std::uint64_t>(key) + code.nans) ^ code.flip);
      if (Float && bits < 0) bits ^= std::numeric_limits<Key>::max();
      for (; j + lanes <= row.length; j += lanes) {
        const auto equal = hn::Eq(hn::And(load(d, row.data + j * size), broadcast(d, code.mask)),
                                  hn::Set(d, bits));
        if (!hn::AllFalse(d, equal)) return j + hn::FindFirstTrue(d, equal);
      }
    }
    for (;; j += lanes) {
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
    for (std::int64_t j = 0; j < panel.length; j += lanes) store(lowest(), D(), keys + j * size);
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
    auto best = filled<Rows>(lowest());
    auto where = filled<Rows>(hn::Zero(d));
    V number = hn::Zero(d);
    const auto take = [&](std::int64_t j, std::int64_t count) FLIPFOLD_INLINED {
      unrolled<Rows>([&](auto r) FLIPFOLD_INLINED {
        const V key = read_tied(row + r * apart * panel.row_stride + j * size, count, panel, code);
        where[r] = hn::IfThenElse(hn::Gt(key, best[r]), number, where[r]);
        best[r] = hn::Max(best[r], key);
      });
      number = hn::Add(number, hn::Set(d, 1));
    };
    std::int64_t j = 0;
    for (; j + lanes <= panel.length; j += lanes) take(j, lanes);
    if (j < panel.length) take(j, panel.length - j);
    unrolled<Rows>([&](auto r) FLIPFOLD_INLINED {
      const Key key = fold_lanes<Largest>(d, best[r]);
      const V earliness =
          hn::IfThenElse(hn::Eq(best[r], hn::Set(d, key)), hn::Not(where[r]), lowest());
      const Key earliest = fold_lanes<Largest>(d, earliness);
      const auto first_best = hn::Eq(earliness, hn::Set(d, earliest));
      const std::int64_t index =
          ~std::int64_t{earliest} * lanes +
          hn::FindFirstTrue(d, hn::And(first_best, hn::Eq(best[r], hn::Set(d, key))));
      state.update(first + r * apart, key, panel.position + index * panel.position_along);
    });
  }

  static void search_rows(const ArgState& shared_state, const Panel& shared,
                          const KeyCode& shared_code) {
    const ArgState state = shared_state;
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const std::int64_t band = has_vectors ? panel.rows / bands : 0;
    if constexpr (has_vectors) {
      for (std::int64_t r = 0; r < band; ++r) search_along<bands>(state, panel, r, band, code);
    }
    for (std::int64_t r = bands * band; r < panel.rows; ++r)
      search_along<1>(state, panel, r, 0, code);
  }

  /// Turns strips of rows into columns, in registers.
  static std::int64_t search_short_rows(std::byte* keys, std::byte* indices, const Panel& shared,
                                        const KeyCode& shared_code) {
    constexpr int side = 16 / size;
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const D d;
    const std::int64_t whole = panel.length / side * 16;
    const std::int64_t rest = panel.length % side;
    return for_each_strip<lanes>(
        panel, panel.length * size, whole + (rest == 0 ? 0 : 16),
        [&](std::int64_t first, std::int64_t ahead) FLIPFOLD_INLINED {
          const std::byte* const row = panel.data + first * panel.row_stride;
          V best = lowest();
          V where = hn::Zero(d);
          V index = where;
          const auto take = [&](const std::byte* square, std::int64_t count) FLIPFOLD_INLINED {
            prefetch_rows<1, 16 * lanes>(row + (square - row) * lanes, 0, ahead);
            auto columns = load_columns(d, square, panel.row_stride);
            unrolled<side>([&](auto j) FLIPFOLD_INLINED {
              if (j >= count) return;
              const V key = tied(ReadKey<Key, Float>::key_of(d, columns[j], code), code);
              where = hn::IfThenElse(hn::Gt(key, best), index, where);
              best = hn::Max(best, key);
              index = hn::Add(index, hn::Set(d, 1));
            });
          };
#pragma GCC unroll 1
          for (const std::byte* square = row; square < row + whole; square += 16)
            take(square, side);
          if (rest != 0) take(row + whole, rest);
          store(best, d, keys + first * size);
          store(where, d, indices + first * size);
        });
  }

  static constexpr decltype(SearchKernels::search_short_rows) short_rows_kernel() {
    if constexpr (has_vectors) return search_short_rows;
    return nullptr;
  }

  static constexpr SearchKernels kernels{find, search_columns, short_rows_kernel(), search_rows,
                                         update_from_columns<Key>};
};

const SearchKernels* search_kernels_here(DType type) {
  return with_key_reader(type, []<class Key, bool Float>(ReadKey<Key, Float>) {
    return &SearchLoops<Key, Float>::kernels;
  });
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(search_kernels_here);

const SearchKernels& search_kernels(DType type) {
  return *HWY_DYNAMIC_DISPATCH(search_kernels_here)(type);
}

}  // namespace flipfold::detail::cpu
#endif
