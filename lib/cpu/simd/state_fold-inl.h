// The loops of a Fold, for an operator whose state has several words. Combining two such states
// takes a division or an exponential, so the loops do it once for a batch of vectors. The operator
// has `words`, `identity` and `combine`, as in operator-inl.h, and:
//
//   lift(d, terms)             the state of an array of Term, lane by lane
//   finish(d, state, recipe)   a vector of results, or an array of two
#if defined(FLIPFOLD_CPU_STATE_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_STATE_FOLD_INL_H
#undef FLIPFOLD_CPU_STATE_FOLD_INL_H
#else
#define FLIPFOLD_CPU_STATE_FOLD_INL_H
#endif

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// The loops that do not depend on the input, which an operator's folds share.
template <class Operator, class Lane>
struct StateLoops {
  using D = hn::ScalableTag<Lane>;
  static constexpr int words = Operator::words;
  using S = State<D, words>;
  static constexpr std::int64_t lanes = lanes_of<D>;
  static constexpr std::int64_t state_size = words * sizeof(Lane);

  /// Folds the lanes of each of `count` vectors, and stores as many states. It spoils the vectors.
  template <std::int64_t Half = lanes / 2>
  static HWY_NOINLINE void fold_lanes_of(S* rows, std::int64_t count, std::byte* to) {
    if constexpr (!has_vectors) {
      for (std::int64_t r = 0; r < count; ++r)
        fold_lanes<Operator>(D(), rows[r], reinterpret_cast<Lane*>(to + r * state_size));
    } else if constexpr (Half == 0) {
      HWY_ALIGN std::array<std::byte, lanes * state_size> last;
      store_states<words>(rows[0], D(), count == lanes ? to : last.data());
      for (std::int64_t r = 0; r < count % lanes; ++r)
        std::memcpy(to + r * state_size, last.data() + r * state_size, state_size);
    } else {
      const std::int64_t pairs = std::min(Half, count);
#pragma GCC unroll 1
      for (std::int64_t r = 0; r < pairs; ++r) {
        S a = rows[r];
        S b = rows[r + Half < count ? r + Half : r];
        unrolled<words>([&](auto w) FLIPFOLD_INLINED {
          State<D, 2> halves = transpose_pairs<Half>(D(), a[w], b[w]);
          a[w] = halves[0];
          b[w] = halves[1];
        });
        rows[r] = Operator::combine(D(), a, b);
      }
      fold_lanes_of<Half / 2>(rows, count, to);
    }
  }

  static void clear(std::byte* totals, std::int64_t count) {
    for (std::int64_t j = 0; j < count; j += lanes)
      store_states<words>(Operator::identity(D()), D(), totals + j * state_size);
  }

  static DType finish(std::byte* totals, std::byte* firsts, std::int64_t count,
                      const Recipe& shared) {
    const Recipe recipe = shared;
    using Real = std::conditional_t<sizeof(Lane) == 4, float, double>;
    const hn::Rebind<Real, D> reals;
    for (std::int64_t j = 0; j < count; j += lanes) {
      auto results =
          Operator::finish(D(), load_states<words>(D(), totals + j * state_size), recipe);
      if constexpr (requires { results[1]; }) {
        store(results[0], reals, firsts + j * sizeof(Lane));
        store(results[1], reals, totals + j * sizeof(Lane));
      } else {
        store(results, reals, totals + j * sizeof(Lane));
      }
    }
    return recipe.finish == Finish::none ? recipe.work : dtype_of<Real>;
  }
};

template <class Reader, class Operator>
struct StateFoldLoops {
  using Shared = StateLoops<Operator, typename Reader::Lane>;
  using D = typename Shared::D;
  using S = typename Shared::S;
  static constexpr int words = Operator::words;
  static constexpr std::int64_t lanes = Shared::lanes;
  static constexpr std::int64_t state_size = Shared::state_size;
  static constexpr int batch = Reader::batch;
  /// What whole batches leave over is taken in batches of this many, with masks.
  static constexpr int part = (batch + 1) / 2;
  /// Along a row of narrow elements, memory leaves less time for joining a batch to its total.
  static constexpr int row_batch =
      batch > 1 && Reader::is_plain&& Reader::in_size <= 2 ? 2 * batch : batch;
  static constexpr Distance element{Reader::in_size, Reader::side_size};
  static constexpr Distance vector{lanes * Reader::in_size, lanes* Reader::side_size};

  /// The state of the vectors at `place(k)`, of which the lanes in `valid(k)` count.
  template <int Count>
  static HWY_INLINE S read(const auto& place, const auto& valid, const KeyCode& code) {
    return Reader::template lift<Operator>(D(), generated<Count>([&](auto k) FLIPFOLD_INLINED {
                                             return Reader::read(D(), place(k), valid(k), code);
                                           }));
  }

  template <int Vectors>
  static HWY_INLINE void prefetch_from(Cursor at, const Panel& panel) {
    prefetch_rows<1, Vectors * vector.terms>(at.terms, 0, panel.ahead);
    if constexpr (vector.side > 0)
      prefetch_rows<1, Vectors * vector.side>(at.side, 0, panel.side.ahead);
  }

  /// For the vector at column `j` of some rows. Of those that share a line, only one prefetches.
  template <int Rows>
  static HWY_INLINE void prefetch_lines_at(std::int64_t j, Cursor at, Distance down,
                                           const Panel& panel) {
    if (vector.terms >= cache_line || (j * element.terms & (cache_line - 1)) == 0)
      prefetch_rows<Rows, vector.terms>(at.terms, down.terms, panel.ahead);
    if constexpr (vector.side > 0) {
      if ((j * element.side & (cache_line - 1)) == 0)
        prefetch_rows<Rows, vector.side>(at.side, down.side, panel.side.ahead);
    }
  }

  /// A part of a batch, from the last `count` terms of a row.
  static HWY_INLINE S read_end(Cursor at, std::int64_t count, const Panel& panel,
                               const KeyCode& code) {
    prefetch_from<part>(at, panel);
    PartialVector<part * vector.terms> terms;
    PartialVector<part * std::max<std::int64_t>(vector.side, 1)> side;
    at.terms = terms.at(at.terms, std::min(count, part * lanes) * element.terms, panel.limit);
    if constexpr (vector.side > 0)
      at.side = side.at(at.side, std::min(count, part * lanes) * element.side, panel.side.limit);
    const hn::RebindToSigned<D> di;
    return read<part>([&](int k) FLIPFOLD_INLINED { return moved(at, vector, k); },
                      [&](int k) FLIPFOLD_INLINED {
                        return hn::RebindMask(
                            D(), hn::Lt(hn::Iota(di, k * lanes), broadcast(di, count)));
                      },
                      code);
  }

  static HWY_INLINE S fold_row(Cursor at, const Panel& panel, const KeyCode& code) {
    S total = Operator::identity(D());
    std::int64_t left = panel.length;
#pragma GCC unroll 1
    for (; left >= row_batch * lanes;
         left -= row_batch * lanes, at = moved(at, vector, row_batch)) {
      prefetch_from<row_batch>(at, panel);
      S more = read<row_batch>([&](int k) FLIPFOLD_INLINED { return moved(at, vector, k); },
                               [](int) FLIPFOLD_INLINED { return EveryLane(); }, code);
      total = left == panel.length ? more : Operator::combine(D(), total, more);
    }
#pragma GCC unroll 1
    for (; left > 0; left -= part * lanes, at = moved(at, vector, part)) {
      S more = read_end(at, left, panel, code);
      total = left == panel.length ? more : Operator::combine(D(), total, more);
    }
    return total;
  }

  static void rows(std::byte* totals, const Panel& shared, const KeyCode& shared_code) {
    // Local copies, so that the compiler knows that `totals` does not alias them.
    const KeyCode code = shared_code;
    const Panel panel = shared;
    const Distance down{panel.row_stride, panel.side.row_stride};
    auto folded = filled<lanes>(filled<words>(hn::Zero(D())));
    for (std::int64_t first = 0; first < panel.rows; first += lanes) {
      const std::int64_t count = std::min(lanes, panel.rows - first);
#pragma GCC unroll 1
      for (std::int64_t r = 0; r < count; ++r)
        folded[r] = fold_row(moved({panel.data, panel.side.data}, down, first + r), panel, code);
      Shared::fold_lanes_of(folded.data(), count, totals + first * state_size);
    }
  }

  /// How a pass over the columns finds the totals, or leaves them. Between the passes of one call
  /// each vector of them lies word by word, which takes no shuffles.
  enum class Held : std::uint8_t { not_yet, by_state, by_word };

  static HWY_INLINE void add_to_totals(std::byte* totals, S more, Held before, Held after) {
    constexpr std::int64_t word_bytes = lanes * state_size / words;
    if (before != Held::not_yet) {
      S held = before == Held::by_state ? load_states<words>(D(), totals)
                                        : generated<words>([&](int w) FLIPFOLD_INLINED {
                                            return load(D(), totals + w * word_bytes);
                                          });
      more = Operator::combine(D(), held, more);
    }
    if (after == Held::by_state) return store_states<words>(more, D(), totals);
    unrolled<words>([&](auto w) FLIPFOLD_INLINED { store(more[w], D(), totals + w * word_bytes); });
  }

  /// Whole vectors can be read in the panel's rows.
  static HWY_NOINLINE void add_columns(std::byte* totals, bool fresh, const Panel& shared,
                                       const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in `rows`.
    const Panel panel = shared;
    const Distance down{panel.row_stride, panel.side.row_stride};
    const Distance across{vector.terms, panel.side.repeats ? 0 : vector.side};
    Held before = fresh ? Held::not_yet : Held::by_state;
    const auto pass = [&](std::int64_t row, bool is_last, const auto& take) FLIPFOLD_INLINED {
      const Held after = is_last ? Held::by_state : Held::by_word;
      Cursor at = moved({panel.data, panel.side.data}, down, row);
#pragma GCC unroll 1
      for (std::int64_t j = 0; j < panel.length; j += lanes, at = moved(at, across, 1))
        add_to_totals(totals + j * state_size, take(at, j), before, after);
      before = after;
    };

    const std::int64_t band = panel.rows / batch;
    const Distance apart{band * down.terms, band * down.side};
    for (std::int64_t r = 0; r < band; ++r) {
      pass(r, (r + 1) * batch == panel.rows, [&](Cursor at, std::int64_t j) FLIPFOLD_INLINED {
        prefetch_lines_at<batch>(j, at, apart, panel);
        return read<batch>([&](int k) FLIPFOLD_INLINED { return moved(at, apart, k); },
                           [](int) FLIPFOLD_INLINED { return EveryLane(); }, code);
      });
    }
    if constexpr (batch > 1) {
      for (std::int64_t r = band * batch; r < panel.rows; r += part) {
        const std::int64_t last = panel.rows - r - 1;
        pass(r, last < part, [&](Cursor at, std::int64_t j) FLIPFOLD_INLINED {
          prefetch_lines_at<part>(j, at, down, panel);
          return read<part>(
              [&](std::int64_t k) FLIPFOLD_INLINED { return moved(at, down, std::min(k, last)); },
              [&](int k) FLIPFOLD_INLINED { return hn::FirstN(D(), k <= last ? lanes : 0); }, code);
        });
      }
    }
  }

  /// Takes a panel narrower than a vector by way of a copy, some rows at a time.
  static HWY_NOINLINE void add_copied_columns(std::byte* totals, bool fresh, const Panel& panel,
                                              const KeyCode& code) {
    constexpr std::int64_t most = 2 * batch;
    HWY_ALIGN std::array<std::byte, most*(vector.terms + vector.side) + cache_line> copy{};
    Panel copied = padded_panel(copy.data(), 0, lanes, element.terms);
    copied.side = {.data = copy.data() + most * vector.terms, .row_stride = vector.side};
    for (std::int64_t first = 0; first < panel.rows; first += most) {
      copied.rows = std::min(most, panel.rows - first);
      for (std::int64_t r = 0; r < copied.rows; ++r) {
        const Panel row = panel.some_rows(first + r, 1);
        std::memcpy(&copy[r * vector.terms], row.data, row.length * element.terms);
        if constexpr (vector.side > 0) {
          std::memcpy(&copy[most * vector.terms + r * vector.side], row.side.data,
                      row.length * element.side);
        }
      }
      add_columns(totals, fresh && first == 0, copied, code);
    }
  }

  static void columns(std::byte* totals, bool fresh, const Panel& panel, const KeyCode& code) {
    const std::int64_t whole = panel.length / lanes * lanes;
    const auto allows = [&](const Panel& rows, std::int64_t size) {
      return size == 0 || rows.limit.allows_rows(rows.data, rows.rows, rows.row_stride,
                                                 rows.length * size, (whole + lanes) * size);
    };
    if (whole == panel.length || (allows(panel, element.terms) &&
                                  (panel.side.repeats || allows(panel.side_panel(), element.side))))
      return add_columns(totals, fresh, panel, code);
    add_columns(totals, fresh, panel.some_columns(0, whole, element.terms), code);
    add_copied_columns(totals + whole * state_size, fresh,
                       panel.some_columns(whole, panel.length - whole, element.terms), code);
  }

  static constexpr Fold fold(std::int64_t steps, const Fold* next) {
    using Lane = typename Reader::Lane;
    constexpr bool is_final = !std::is_same_v<Lane, std::int32_t>;
    Fold loops{rows,    nullptr,  columns,       Shared::clear,
               nullptr, 0,        element.terms, dtype_of<Lane>,
               steps,   is_final, next,          max_row_length * (batch > 1 ? 4 : 1)};
    if constexpr (is_final) loops.finish = Shared::finish;
    loops.invariant_rows = rows;
    return loops;
  }
};

/// Takes the totals of an earlier fold.
template <class Operator, class From, class Lane = From>
constexpr Fold merge_states =
    StateFoldLoops<ReadStates<From, Lane, Operator::words>, Operator>::fold(
        steps_of<Lane>, &merge_states<Operator, Lane>);

/// Lanes of `int32_t` are a narrow stage on the way to 64 bits.
template <class Operator, class In, class Lane = In, Extra Kind = Extra::none>
constexpr Fold state_fold = StateFoldLoops<ReadTerms<In, Lane, Kind>, Operator>::fold(
    std::is_same_v<Lane, std::int32_t> ? narrow_steps : steps_of<Lane>,
    &merge_states<Operator, Lane,
                  std::conditional_t<std::is_same_v<Lane, std::int32_t>, std::int64_t, Lane>>);

/// An operator's fold of floats. The portable target has none for those of 16 bits.
template <class Operator, Extra Kind = Extra::none>
const Fold* float_state_fold(DType input, DType work) {
  if (work == DType::f64)
    return input == work ? &state_fold<Operator, double, double, Kind> : nullptr;
  if constexpr (has_vectors) {
    if (input == DType::f16) return &state_fold<Operator, Float16, float, Kind>;
    if (input == DType::bf16) return &state_fold<Operator, BFloat16, float, Kind>;
  }
  return input == work ? &state_fold<Operator, float, float, Kind> : nullptr;
}

/// For an operator whose words are all sums.
template <int Words>
struct Sums {
  static constexpr int words = Words;

  template <class D>
  static HWY_INLINE State<D, Words> identity(D d) {
    return filled<Words>(Add::identity(d)[0]);
  }
  template <class D>
  static HWY_INLINE State<D, Words> combine(D /*d*/, State<D, Words> a, State<D, Words> b) {
    return generated<Words>([&](auto w) FLIPFOLD_INLINED { return hn::Add(a[w], b[w]); });
  }
};

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
