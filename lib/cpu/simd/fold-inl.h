// The loops of a Fold, over rows, tiny rows and columns, for any operator. Every layout is turned
// into one of these, which keeps the folds of one SIMD target to about fifty.
//
// An operator works on whole vectors, with one state in each lane. It has:
//
//   words              the size of its state
//   identity(d)        the state of no terms. It pads lanes, so it must change no other state
//   lift(d, x)         the state of one term
//   combine(d, a, b)   the state of the terms of both
//   finish(d, state)   the result
//
// A state of one word is both the term and the result: derive such an operator from OneWord. One
// that needs its own `lift` or `finish` has at least two words.
//
// A reader has the types `In` and `Lane`, and `read(d, from, code)`, which loads a vector of mapped
// terms, or else of the states that an earlier fold has left.
//
// A shortcut is a cheaper way along a long row, where it does not matter which lane a term ends in.
// It is both a reader and an operator, and also has:
//
//   serves(d, length)         whether to take it
//   rejoin(d, state, code)    its state, as one of the real operator
#if defined(FLIPFOLD_CPU_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_FOLD_INL_H
#undef FLIPFOLD_CPU_FOLD_INL_H
#else
#define FLIPFOLD_CPU_FOLD_INL_H
#endif

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/fold.hpp"
#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// In memory, the words of one state lie side by side.
template <int Words, class D>
HWY_INLINE State<D, Words> load_states(D d, const std::byte* from) {
  return load_interleaved<Words>(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <int Words, class D>
HWY_INLINE void store_states(State<D, Words> s, D d, std::byte* to) {
  auto* const words = reinterpret_cast<hn::TFromD<D>*>(to);
  if constexpr (Words == 1) hn::StoreU(s[0], d, words);
  if constexpr (Words == 2) hn::StoreInterleaved2(s[0], s[1], d, words);
  if constexpr (Words == 3) hn::StoreInterleaved3(s[0], s[1], s[2], d, words);
  if constexpr (Words == 4) hn::StoreInterleaved4(s[0], s[1], s[2], s[3], d, words);
}

template <class Word, int Words>
struct ReadStates {
  using In = std::array<Word, Words>;
  using Lane = Word;

  template <class D>
  static HWY_INLINE State<D, Words> read(D d, const std::byte* from, const KeyCode& /*code*/) {
    return load_states<Words>(d, from);
  }
};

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

/// Makes an operator of a step whose state is its result. `Step` has `apply(a, b)` and
/// `neutral<T>`.
template <class Step>
struct OneWord {  // NOLINT(bugprone-crtp-constructor-accessibility): no object is made
  static constexpr int words = 1;
  template <class D>
  static HWY_INLINE State<D, 1> identity(D d) {
    return {hn::Set(d, Step::template neutral<hn::TFromD<D>>)};
  }
  template <class D>
  static HWY_INLINE State<D, 1> lift(D /*d*/, hn::Vec<D> x) {
    return {x};
  }
  template <class D>
  static HWY_INLINE State<D, 1> combine(D /*d*/, State<D, 1> a, State<D, 1> b) {
    return {Step::apply(a[0], b[0])};
  }
  template <class D>
  static HWY_INLINE hn::Vec<D> finish(D /*d*/, State<D, 1> state) {
    return state[0];
  }
};

struct Add : OneWord<Add> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Add(a, b); }
  template <class T>
  static constexpr T neutral = static_cast<T>(-0.0L);  // -0 + x is x even for x = -0.
};

template <class Reader, class Operator, class Shortcut = void>
struct FoldLoops {
  using Lane = typename Reader::Lane;
  using D = hn::ScalableTag<Lane>;
  static constexpr int words = Operator::words;
  using S = State<D, words>;
  static constexpr std::int64_t lanes = lanes_of<D>;
  static constexpr std::int64_t in_size = sizeof(typename Reader::In);
  static constexpr std::int64_t state_size = words * sizeof(Lane);
  static constexpr bool reads_states = std::is_same_v<Reader, ReadStates<Lane, words>>;

  static HWY_INLINE S identity() { return Operator::identity(D()); }
  static HWY_INLINE S combine(S a, S b) { return Operator::combine(D(), a, b); }

  /// The fold of `Count` vectors that are `step` bytes apart, as a tree.
  template <int Count>
  static HWY_INLINE S read(const std::byte* from, std::int64_t step, const KeyCode& code) {
    if constexpr (Count == 1 && reads_states) {
      return Reader::read(D(), from, code);
    } else if constexpr (Count == 1) {
      return Operator::lift(D(), Reader::read(D(), from, code));
    } else {
      constexpr int half = (Count + 1) / 2;
      return combine(read<half>(from, step, code),
                     read<Count - half>(from + half * step, step, code));
    }
  }

  /// Lanes past `count` hold the identity, and never a mapped value.
  static HWY_INLINE S read_first(const std::byte* from, std::int64_t count, const KeyCode& code) {
    S state = read<1>(from, 0, code);
    const auto valid = hn::FirstN(D(), static_cast<std::size_t>(count));
#pragma GCC unroll 4
    for (int w = 0; w < words; ++w) state[w] = hn::IfThenElse(valid, state[w], identity()[w]);
    return state;
  }

  /// The same where a whole vector may be past the limit.
  static HWY_INLINE S read_partial(const std::byte* from, std::int64_t count,
                                   const ReadLimit& limit, const KeyCode& code) {
    PartialVector<lanes * in_size> partial;
    return read_first(partial.at(from, count * in_size, limit), count, code);
  }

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
#pragma GCC unroll 4
      for (std::int64_t r = 0; r < std::int64_t{Rows}; ++r)
        running[r] = combine(running[r], read<Vectors>(row + r * step + at, bytes, code));
    }
    return at;
  }

  /// Folds each of `Rows` rows, which are `step` bytes apart, into one vector. With `may_overrun`,
  /// the end of a row can be loaded as a whole vector.
  template <int Rows, int Vectors>
  static HWY_INLINE std::array<S, Rows> fold_along(const std::byte* row, std::int64_t step,
                                                   bool may_overrun, const Panel& panel,
                                                   const KeyCode& code) {
    const std::int64_t end = panel.length * in_size;
    auto running = filled<Rows>(identity());
    std::int64_t at = 0;
    if constexpr (!std::is_void_v<Shortcut>) {
      if (Shortcut::serves(D(), panel.length)) {
        using Loops = FoldLoops<Shortcut, Shortcut>;
        auto states = filled<Rows>(Loops::identity());
        at = Loops::template add_vectors<Vectors>(states, row, step, 0, end, panel.ahead, code);
#pragma GCC unroll 4
        for (int r = 0; r < Rows; ++r) running[r] = Shortcut::rejoin(D(), states[r], code);
      }
    }
    at = add_vectors<Vectors>(running, row, step, at, end, panel.ahead, code);
    at = add_vectors<1>(running, row, step, at, end, panel.ahead, code);
    if (at == end) return running;
    const std::int64_t count = panel.length % lanes;
    prefetch_rows<Rows, 1>(row + at, step, panel.ahead);
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      const std::byte* from = row + r * step + at;
      PartialVector<lanes * in_size> partial;
      if (HWY_UNLIKELY(!may_overrun)) from = partial.at(from, end - at, panel.limit);
      running[r] = combine(running[r], read_first(from, count, code));
    }
    return running;
  }

  /// Folds `band` rows from each of the bands. A vector of totals has a run of them from each band.
  static HWY_INLINE void fold_bands(std::byte* totals, std::int64_t band, const Panel& shared,
                                    const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in `columns`.
    const Panel panel = shared;
    const std::int64_t stride = panel.row_stride;
    const bool may_overrun =
        panel.limit.allows_rows(panel.data, panel.rows, stride, panel.length * in_size,
                                ceil_div(panel.length, lanes) * lanes * in_size);
    constexpr std::int64_t run = lanes / bands;
    auto staged = filled<run>(identity());
    for (std::int64_t first = 0; first < band; first += run) {
      const std::int64_t count = std::min(run, band - first);
#pragma GCC unroll 1
      for (std::int64_t r = 0; r < count; ++r) {
        const auto running = fold_along<bands, 2>(panel.data + (first + r) * stride, band * stride,
                                                  may_overrun, panel, code);
        staged[r] = fold_lanes_together<Operator, bands, run>(D(), running.data());
      }
      HWY_ALIGN std::array<std::byte, lanes * state_size> folded;
      store_states<words>(fold_lanes_together<Operator, run, 1>(D(), staged.data()), D(),
                          folded.data());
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

  static void rows(std::byte* totals, const Panel& panel, const KeyCode& code) {
    const std::int64_t band = panel.rows / bands;
    const auto row = [&](std::int64_t r) { return panel.data + r * panel.row_stride; };
    const auto store_total = [&](std::int64_t r, S running) HWY_ATTR {
      fold_lanes<Operator>(D(), running, reinterpret_cast<Lane*>(totals) + r * words);
    };
    if constexpr (lanes > bands) {
      if (band > 0) fold_bands(totals, band, panel, code);
    } else {
      for (std::int64_t r = 0; r < band; ++r) {
        const auto running =
            fold_along<bands, 2>(row(r), band * panel.row_stride, false, panel, code);
        for (int b = 0; b < bands; ++b) store_total(b * band + r, running[b]);
      }
    }
    for (std::int64_t r = bands * band; r < panel.rows; ++r)
      store_total(r, fold_along<1, 4>(row(r), 0, false, panel, code)[0]);
  }

  /// Deinterleaves a full vector of terms at a time, and folds them in the order of `columns`.
  template <int Length>
  static HWY_INLINE void fold_tiny_rows(std::byte* totals, const Panel& panel,
                                        const KeyCode& code) {
    const hn::ScalableTag<hwy::UnsignedFromSize<in_size>> raw;
    constexpr std::int64_t rows = lanes_of<decltype(raw)>;
    constexpr std::int64_t bytes = rows * in_size;
    const std::int64_t band = ceil_div(panel.rows, bands * rows) * rows;
    for (std::int64_t first = 0; first < band; first += rows) {
#pragma GCC unroll 1
      for (std::int64_t r = first; r < panel.rows; r += band) {
        const std::byte* from = panel.data + r * Length * in_size;
        prefetch_rows<1, Length * bytes>(from, 0, panel.ahead);
        PartialVector<Length * bytes> partial;
        if (HWY_UNLIKELY(r + rows > panel.rows))
          from = partial.at(from, (panel.rows - r) * Length * in_size, panel.limit);
        const auto terms =
            load_interleaved<Length>(raw, reinterpret_cast<const hn::TFromD<decltype(raw)>*>(from));
        HWY_ALIGN std::array<std::byte, Length * bytes> columns;
#pragma GCC unroll 4
        for (int c = 0; c < Length; ++c) store(terms[c], raw, columns.data() + c * bytes);
#pragma GCC unroll 4
        for (std::int64_t j = 0; j < rows; j += lanes) {
          if (j > 0 && r + j >= panel.rows) break;
          store_states<words>(read<Length>(columns.data() + j * in_size, bytes, code), D(),
                              totals + (r + j) * state_size);
        }
      }
    }
  }

  static void tiny_rows(std::byte* totals, const Panel& shared, const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in `columns`.
    const Panel panel = shared;
    if constexpr (!reads_states) {
      if (panel.length == 2) fold_tiny_rows<2>(totals, panel, code);
      if (panel.length == 3) fold_tiny_rows<3>(totals, panel, code);
      if (panel.length == 4) fold_tiny_rows<4>(totals, panel, code);
    }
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
      if (!fresh) more = combine(load_states<words>(d, total), more);
      store_states<words>(more, d, total);
    };
#pragma GCC unroll 1
    for (std::int64_t j = 0; j < whole; j += lanes) {
      prefetch_rows<Rows, 1>(row + j * in_size, step, panel.ahead);
      add(j, read<Rows>(row + j * in_size, step, code));
    }
    if (HWY_LIKELY(whole >= panel.length)) return;
    S tail = identity();
#pragma GCC unroll 1
    for (int r = 0; r < Rows; ++r) {
      tail = combine(tail, read_partial(row + r * step + whole * in_size, panel.length - whole,
                                        panel.limit, code));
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
      store_states<words>(identity(), D(), totals + j * state_size);
  }

  static void finish(std::byte* totals, std::int64_t count) {
    const D d;
    for (std::int64_t j = 0; j < count; j += lanes) {
      store(Operator::finish(d, load_states<words>(d, totals + j * state_size)), d,
            totals + j * state_size / words);
    }
  }

  static constexpr Fold fold(std::int64_t steps, bool final, const Fold* next) {
    return {rows, tiny_rows, columns, clear, finish, in_size, dtype_of<Lane>, steps, final, next};
  }
};

/// For totals that neither overflow nor drift.
inline constexpr std::int64_t unlimited_steps = std::int64_t{1} << 60;

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
