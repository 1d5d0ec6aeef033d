// The loops of a Fold, over rows and columns, for an operator of one word. Every
// layout is turned into one of these, which keeps the folds of one SIMD target to about fifty.
#if defined(FLIPFOLD_CPU_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_FOLD_INL_H
#undef FLIPFOLD_CPU_FOLD_INL_H
#else
#define FLIPFOLD_CPU_FOLD_INL_H
#endif

#include "cpu/simd/short_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

template <class Reader, class Operator, class Shortcut = void>
struct FoldLoops {
  using Steps = FoldSteps<Reader, Operator>;
  using Short = ShortRowLoops<Reader, Operator>;
  using Lane = typename Steps::Lane;
  using D = typename Steps::D;
  using S = typename Steps::S;
  static constexpr int words = Steps::words;
  static constexpr std::int64_t lanes = Steps::lanes;
  static constexpr std::int64_t in_size = Steps::in_size;
  static constexpr std::int64_t state_size = Steps::state_size;

  /// Adds to each of `Rows` rows, which are `step` bytes apart, `Vectors` vectors in turn. It
  /// starts `at` bytes into them, and returns where fewer than that many are left.
  template <int Vectors, std::size_t Rows>
  static HWY_INLINE std::int64_t add_vectors(std::array<S, Rows>& running, const std::byte* row,
                                             std::int64_t step, std::int64_t at, std::int64_t end,
                                             std::int64_t ahead, const KeyCode& code) {
    constexpr std::int64_t bytes = lanes * in_size;
#pragma GCC unroll 1
    for (; at + Vectors * bytes <= end; at += Vectors * bytes) {
      prefetch_rows<Rows, Vectors * bytes>(row + at, step, ahead);
      unrolled<Rows>([&](auto r) FLIPFOLD_INLINED {
        running[r] = Steps::combine(
            running[r], Steps::template read<Vectors>(row + r * step + at, bytes, code));
      });
    }
    return at;
  }

  /// Folds each of `Rows` rows, which are `step` bytes apart, into one vector. If there are
  /// several, the panel's limit allows a whole vector to be loaded at the start of each.
  template <int Rows, int Vectors>
  static HWY_INLINE std::array<S, Rows> fold_along(const std::byte* row, std::int64_t step,
                                                   const Panel& panel, const KeyCode& code) {
    const std::int64_t end = panel.length * in_size;
    auto running = filled<Rows>(Steps::identity());
    std::int64_t at = 0;
    if constexpr (!std::is_void_v<Shortcut>) {
      if (Shortcut::serves(D(), panel.length, code)) {
        using Loops = FoldLoops<Shortcut, Shortcut>;
        auto states = filled<Rows>(Shortcut::identity(D()));
        at = Loops::template add_vectors<Vectors>(states, row, step, 0, end, panel.ahead, code);
        unrolled<Rows>(
            [&](auto r) FLIPFOLD_INLINED { running[r] = Shortcut::rejoin(D(), states[r], code); });
      }
    }
    at = add_vectors<Vectors>(running, row, step, at, end, panel.ahead, code);
    at = add_vectors<1>(running, row, step, at, end, panel.ahead, code);
    if (at == end) return running;
    prefetch_rows<Rows, 1>(row + at, step, panel.ahead);
    // The last vector overlaps the one before it, if there is one.
    const auto skipped = static_cast<std::size_t>(at == 0 ? 0 : lanes - panel.length % lanes);
    const auto valid =
        hn::AndNot(hn::FirstN(D(), skipped),
                   hn::FirstN(D(), static_cast<std::size_t>(std::min(lanes, panel.length))));
    const std::byte* last = row + std::max<std::int64_t>(end - lanes * in_size, 0);
    PartialVector<lanes * in_size> partial;
    if (Rows == 1 && at == 0) last = partial.at(row, end, panel.limit);
    unrolled<Rows>([&](auto r) FLIPFOLD_INLINED {
      running[r] = Steps::combine(
          running[r], Steps::only(valid, Steps::template read<1>(last + r * step, 0, code)));
    });
    return running;
  }

  /// Folds `band` rows from each of the bands. A vector of totals has a run of them from each band.
  static HWY_NOINLINE void fold_bands(std::byte* totals, std::int64_t band, const Panel& shared,
                                      const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in `columns`.
    const Panel panel = shared;
    const std::int64_t stride = panel.row_stride;
    constexpr std::int64_t run = lanes / bands;
    auto staged = filled<run>(Steps::identity());
    for (std::int64_t first = 0; first < band; first += run) {
      const std::int64_t count = std::min(run, band - first);
#pragma GCC unroll 1
      for (std::int64_t r = 0; r < count; ++r) {
        auto running =
            fold_along<bands, 2>(panel.data + (first + r) * stride, band * stride, panel, code);
        staged[r] = fold_lanes_together<Operator, bands, run>(D(), running.data());
      }
      HWY_ALIGN std::array<std::byte, lanes * state_size> folded;
      store(fold_lanes_together<Operator, run, 1>(D(), staged.data())[0], D(), folded.data());
      const auto hand_out = [&](std::int64_t r, auto rows) {
#pragma GCC unroll 4
        for (int b = 0; b < bands; ++b) {
          std::memcpy(totals + (b * band + first + r) * state_size,
                      folded.data() + (b * run + r) * state_size, rows * state_size);
        }
      };
      if (HWY_LIKELY(count == run)) {
        hand_out(0, std::integral_constant<std::size_t, run>());
      } else {
#pragma GCC unroll 1
        for (std::int64_t r = 0; r < count; ++r)
          hand_out(r, std::integral_constant<std::size_t, 1>());
      }
    }
  }

  /// These two return how many rows they took.
  static HWY_INLINE std::int64_t fold_together(std::byte* totals, const Panel& panel,
                                               const KeyCode& code) {
    if constexpr (Short::max_length > 0) {
      if (panel.length <= Short::max_length && panel.rows >= 2 * lanes) {
        if (const std::int64_t taken = Short::rows(totals, panel, code)) return taken;
      }
    }
    return fold_in_bands(totals, panel, code);
  }

  static HWY_INLINE std::int64_t fold_in_bands(std::byte* totals, const Panel& panel,
                                               const KeyCode& code) {
    const std::int64_t band =
        panel.limit.allowed_rows(panel.data, panel.rows, panel.row_stride, panel.length * in_size,
                                 std::max(panel.length, lanes) * in_size) /
        bands;
    if constexpr (lanes > bands) {
      if (band > 0) fold_bands(totals, band, panel, code);
    } else {
      for (std::int64_t r = 0; r < band; ++r) {
        auto running = fold_along<bands, 2>(panel.data + r * panel.row_stride,
                                            band * panel.row_stride, panel, code);
        unrolled<bands>([&](auto b)
                            FLIPFOLD_INLINED { store_total(running[b], totals, b * band + r); });
      }
    }
    return bands * band;
  }

  static HWY_INLINE void store_total(S running, std::byte* totals, std::int64_t row) {
    fold_lanes<Operator>(D(), running, reinterpret_cast<Lane*>(totals) + row * words);
  }

  static void rows(std::byte* totals, const Panel& panel, const KeyCode& code) {
    std::int64_t r = 0;
    if constexpr (has_vectors) r = panel.rows < bands ? 0 : fold_together(totals, panel, code);
    for (; r < panel.rows; ++r)
      store_total(fold_along<1, 4>(panel.data + r * panel.row_stride, 0, panel, code)[0], totals,
                  r);
  }

  /// A row that no strip has taken gets a strip of its own, and one that no band has, a band's
  /// tree.
  static void invariant_rows(std::byte* totals, const Panel& panel, const KeyCode& code) {
    std::int64_t r = 0;
    if constexpr (has_vectors) {
      if (panel.length <= Short::max_length) {
        for (r = Short::rows(totals, panel, code); r < panel.rows; ++r)
          Short::one_row(totals + r * state_size, panel.some_rows(r, 1), code);
      } else if (panel.rows >= bands) {
        r = fold_in_bands(totals, panel, code);
      }
    }
    for (; r < panel.rows; ++r)
      store_total(fold_along<1, 2>(panel.data + r * panel.row_stride, 0, panel, code)[0], totals,
                  r);
  }

  /// Adds `Rows` rows, `step` bytes apart, to the totals in one step. The first `whole` columns are
  /// loaded as whole vectors.
  template <int Rows>
  static HWY_INLINE void add_to_columns(std::byte* totals, bool fresh, const std::byte* row,
                                        std::int64_t step, std::int64_t whole, const Panel& panel,
                                        const KeyCode& code) {
    const D d;
    const auto add = [&](std::int64_t j, S more) HWY_ATTR {
      std::byte* const total = totals + j * state_size;
      if (!fresh) more = Steps::combine({load(d, total)}, more);
      store(more[0], d, total);
    };
#pragma GCC unroll 1
    for (std::int64_t j = 0; j < whole; j += lanes) {
      prefetch_rows<Rows, 1>(row + j * in_size, step, panel.ahead);
      add(j, Steps::template read<Rows>(row + j * in_size, step, code));
    }
    if (HWY_LIKELY(whole >= panel.length)) return;
    S tail = Steps::identity();
#pragma GCC unroll 1
    for (int r = 0; r < Rows; ++r) {
      tail = Steps::combine(tail, Steps::read_partial(row + r * step + whole * in_size,
                                                      panel.length - whole, panel.limit, code));
    }
    add(whole, tail);
  }

  static void columns(std::byte* totals, bool fresh, const Panel& shared,
                      const KeyCode& shared_code) {
    // Local copies, so that the compiler knows that `totals` does not alias them.
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const std::int64_t band = panel.rows / bands;
    const std::int64_t stride = panel.row_stride;
    // Lanes past a row's end are stored in padding, so whole vectors are safe if they can be read.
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
    for (std::int64_t j = 0; j < count; j += lanes)
      store(Steps::identity()[0], D(), totals + j * state_size);
  }

  static constexpr Fold fold(std::int64_t steps, bool final, const Fold* next) {
    Fold loops{rows,    Short::tiny_rows, columns, clear, nullptr, Short::max_length,
               in_size, dtype_of<Lane>,   steps,   final, next};
    if constexpr (std::is_floating_point_v<Lane>) loops.invariant_rows = invariant_rows;
    return loops;
  }
};

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
