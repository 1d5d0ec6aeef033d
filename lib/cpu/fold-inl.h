// The two loops of a Fold, for any Reader and Operator.
//
// A Reader has the types `In` and `Lane`, and `read(d, from, code)`, which loads and maps.
// An Operator has `combine(a, b)` and `identity<Lane>`.
#if defined(FLIPFOLD_CPU_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_FOLD_INL_H
#undef FLIPFOLD_CPU_FOLD_INL_H
#else
#define FLIPFOLD_CPU_FOLD_INL_H
#endif

#include "cpu/fold_kernels.hpp"
#include "cpu/prefetch.hpp"
#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

template <class From, class To, Map Mapping>
struct Read {
  using In = From;
  using Lane = To;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const std::byte* from, const KeyCode& code) {
    const auto x = load_as<In>(d, from);
    if constexpr (Mapping == Map::abs) {
      return hn::Abs(x);
    } else if constexpr (Mapping == Map::square) {
      return hn::Mul(x, x);
    } else if constexpr (Mapping == Map::nonzero) {  // The mask drops a float's sign.
      return hn::IfThenZeroElse(hn::Eq(hn::And(x, broadcast(d, code.mask)), hn::Zero(d)),
                                hn::Set(d, 1));
    } else {
      return x;
    }
  }
};

struct Add {
  static HWY_INLINE auto combine(auto a, auto b) { return hn::Add(a, b); }
  template <class T>
  static constexpr T identity = static_cast<T>(-0.0L);  // -0 + x is x even for x = -0.
};

template <class Reader, class Operator>
struct FoldLoops {
  using Lane = typename Reader::Lane;
  using D = hn::ScalableTag<Lane>;
  using V = hn::Vec<D>;
  static constexpr std::int64_t lanes = lanes_of<D>;
  static constexpr std::int64_t in_size = sizeof(typename Reader::In);
  static constexpr std::int64_t lane_size = sizeof(Lane);

  static HWY_INLINE V identity() { return hn::Set(D(), Operator::template identity<Lane>); }

  /// The fold of `Count` vectors that are `step` bytes apart, as a tree.
  template <int Count>
  static HWY_INLINE V read(const std::byte* from, std::int64_t step, const KeyCode& code) {
    if constexpr (Count == 1) {
      return Reader::read(D(), from, code);
    } else {
      return Operator::combine(read<Count / 2>(from, step, code),
                               read<Count / 2>(from + Count / 2 * step, step, code));
    }
  }

  /// Once for each line of `Count` vectors that lie side by side.
  template <int Count>
  static HWY_INLINE void prefetch_vectors(const std::byte* from, std::int64_t ahead) {
    for (std::int64_t at = 0; at < Count * lanes * in_size; at += cache_line)
      prefetch(from, ahead + at);
  }

  /// Lanes past `count` hold the identity, and never a mapped value.
  static HWY_INLINE V read_partial(const std::byte* from, std::int64_t count,
                                   const ReadLimit& limit, const KeyCode& code) {
    PartialVector<lanes * in_size> partial;
    return hn::IfThenElse(hn::FirstN(D(), static_cast<std::size_t>(count)),
                          Reader::read(D(), partial.at(from, count * in_size, limit), code),
                          identity());
  }

  /// Folds `Rows` rows side by side, taking `Vectors` vectors from each in turn.
  template <int Rows, int Vectors>
  static HWY_INLINE void fold_rows(std::byte* totals, const Panel& panel, std::int64_t first,
                                   std::int64_t apart, const KeyCode& code) {
    const std::byte* const row = panel.data + first * panel.row_stride;
    const std::int64_t step = apart * panel.row_stride;
    const std::int64_t length = panel.length;
    const std::int64_t ahead = panel.ahead;
    auto running = filled<Rows>(identity());
    std::int64_t j = 0;
    for (; j + Vectors * lanes <= length; j += Vectors * lanes) {
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        prefetch_vectors<Vectors>(row + r * step + j * in_size, ahead);
        running[r] = Operator::combine(
            running[r], read<Vectors>(row + r * step + j * in_size, lanes * in_size, code));
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      totals_at(totals, first + r * apart) =
          finish_row(running[r], row + r * step + j * in_size, length - j, panel, code);
    }
  }

  static HWY_INLINE Lane finish_row(V running, const std::byte* rest, std::int64_t count,
                                    const Panel& panel, const KeyCode& code) {
    for (; count >= lanes; count -= lanes, rest += lanes * in_size) {
      prefetch(rest, panel.ahead);
      running = Operator::combine(running, Reader::read(D(), rest, code));
    }
    if (count > 0) {
      prefetch(rest, panel.ahead);
      running = Operator::combine(running, read_partial(rest, count, panel.limit, code));
    }
    return fold_lanes<Operator>(D(), running);
  }

  static HWY_INLINE Lane& totals_at(std::byte* totals, std::int64_t i) {
    return reinterpret_cast<Lane*>(totals)[i];
  }

  static void rows(std::byte* totals, const Panel& panel, const KeyCode& code) {
    const std::int64_t band = panel.rows / bands;
    for (std::int64_t r = 0; r < band; ++r) fold_rows<bands, 2>(totals, panel, r, band, code);
    for (std::int64_t r = bands * band; r < panel.rows; ++r) {
      fold_rows<1, 4>(totals, panel, r, 0, code);
    }
  }

  /// Adds `Rows` rows, `step` bytes apart, to the totals in one step. The first `whole` columns are
  /// loaded as whole vectors.
  template <int Rows>
  static HWY_INLINE void add_to_columns(std::byte* totals, bool fresh, const std::byte* row,
                                        std::int64_t step, std::int64_t whole, const Panel& panel,
                                        const KeyCode& code) {
    const D d;
    const auto add = [&](std::int64_t j, V more) HWY_ATTR {
      std::byte* const total = totals + j * lane_size;
      store(fresh ? more : Operator::combine(load(d, total), more), d, total);
    };
#pragma GCC unroll 1
    for (std::int64_t j = 0; j < whole; j += lanes) {
      if (HWY_LIKELY(panel.ahead != 0)) {
#pragma GCC unroll 4
        for (int r = 0; r < Rows; ++r) prefetch(row + r * step + j * in_size, panel.ahead);
      }
      add(j, read<Rows>(row + j * in_size, step, code));
    }
    if (HWY_LIKELY(whole >= panel.length)) return;
    V tail = identity();
#pragma GCC unroll 1
    for (int r = 0; r < Rows; ++r) {
      tail = Operator::combine(tail, read_partial(row + r * step + whole * in_size,
                                                  panel.length - whole, panel.limit, code));
    }
    add(whole, tail);
  }

  static void columns(std::byte* totals, bool fresh, const Panel& shared,
                      const KeyCode& shared_code) {
    // Copies, which the stores to `totals` cannot be thought to change.
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const std::int64_t band = panel.rows / bands;
    const std::int64_t stride = panel.row_stride;
    // Lanes past a row's end go to the room after the totals, so they need only be there to load.
    std::int64_t whole = ceil_div(panel.length, lanes) * lanes;
    if (!panel.limit.allows_rows(panel.data, panel.rows, stride, panel.length * in_size,
                                 whole * in_size))
      whole = panel.length / lanes * lanes;

    std::int64_t r = 0;
    for (; r < band; ++r, fresh = false)
      add_to_columns<bands>(totals, fresh, panel.data + r * stride, band * stride, whole, panel,
                            code);
    r *= bands;
    if (r + 2 <= panel.rows) {
      add_to_columns<2>(totals, std::exchange(fresh, false), panel.data + r * stride, stride, whole,
                        panel, code);
      r += 2;
    }
    if (r < panel.rows)
      add_to_columns<1>(totals, fresh, panel.data + r * stride, 0, whole, panel, code);
  }

  static void clear(std::byte* totals, std::int64_t count) {
    for (std::int64_t j = 0; j < count; j += lanes) store(identity(), D(), totals + j * lane_size);
  }

  static constexpr Fold fold(std::int64_t steps, bool final, const Fold* next) {
    return {rows, columns, clear, in_size, dtype_of<Lane>, steps, final, next};
  }
};

/// For totals that neither overflow nor drift.
inline constexpr std::int64_t unlimited_steps = std::int64_t{1} << 60;

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
