// The two loops of a Fold, over rows and over columns, for any operator. Every layout is turned
// into one of the two, which keeps the kernels of one SIMD target to about fifty.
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
#if defined(FLIPFOLD_CPU_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_FOLD_INL_H
#undef FLIPFOLD_CPU_FOLD_INL_H
#else
#define FLIPFOLD_CPU_FOLD_INL_H
#endif

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/fold.hpp"
#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

template <class D, int Words>
using State = std::array<hn::Vec<D>, Words>;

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

/// Combines the states in the lanes of a vector as a tree, and stores the one that is left.
template <class Operator, class D>
HWY_INLINE void fold_lanes(D /*d*/, State<D, Operator::words> state, hn::TFromD<D>* to) {
  if constexpr (lanes_of<D> == 1) {
    for (int w = 0; w < Operator::words; ++w) to[w] = hn::GetLane(state[w]);
  } else {
    const hn::Half<D> half;
    auto lower = Operator::identity(half);
    auto upper = lower;
#pragma GCC unroll 4
    for (int w = 0; w < Operator::words; ++w) {
      lower[w] = hn::LowerHalf(half, state[w]);
      upper[w] = hn::UpperHalf(half, state[w]);
    }
    fold_lanes<Operator>(half, Operator::combine(half, lower, upper), to);
  }
}

template <class Operator, class D>
HWY_INLINE hn::TFromD<D> fold_lanes(D d, hn::Vec<D> word) {
  hn::TFromD<D> total;
  fold_lanes<Operator>(d, State<D, 1>{word}, &total);
  return total;
}

template <class Reader, class Operator>
struct FoldLoops {
  using Lane = typename Reader::Lane;
  using D = hn::ScalableTag<Lane>;
  static constexpr int words = Operator::words;
  using S = State<D, words>;
  static constexpr std::int64_t lanes = lanes_of<D>;
  static constexpr std::int64_t in_size = sizeof(typename Reader::In);
  static constexpr std::int64_t state_size = words * sizeof(Lane);

  static HWY_INLINE S identity() { return Operator::identity(D()); }
  static HWY_INLINE S combine(S a, S b) { return Operator::combine(D(), a, b); }

  /// The fold of `Count` vectors that are `step` bytes apart, as a tree.
  template <int Count>
  static HWY_INLINE S read(const std::byte* from, std::int64_t step, const KeyCode& code) {
    if constexpr (Count == 1 && std::is_same_v<Reader, ReadStates<Lane, words>>) {
      return Reader::read(D(), from, code);
    } else if constexpr (Count == 1) {
      return Operator::lift(D(), Reader::read(D(), from, code));
    } else {
      return combine(read<Count / 2>(from, step, code),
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
  static HWY_INLINE S read_partial(const std::byte* from, std::int64_t count,
                                   const ReadLimit& limit, const KeyCode& code) {
    PartialVector<lanes * in_size> partial;
    S state = read<1>(partial.at(from, count * in_size, limit), 0, code);
    const auto valid = hn::FirstN(D(), static_cast<std::size_t>(count));
#pragma GCC unroll 4
    for (int w = 0; w < words; ++w) state[w] = hn::IfThenElse(valid, state[w], identity()[w]);
    return state;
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
        running[r] =
            combine(running[r], read<Vectors>(row + r * step + j * in_size, lanes * in_size, code));
      }
    }
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) {
      fold_lanes<Operator>(
          D(), finish_row(running[r], row + r * step + j * in_size, length - j, panel, code),
          reinterpret_cast<Lane*>(totals) + (first + r * apart) * words);
    }
  }

  static HWY_INLINE S finish_row(S running, const std::byte* rest, std::int64_t count,
                                 const Panel& panel, const KeyCode& code) {
    for (; count >= lanes; count -= lanes, rest += lanes * in_size) {
      prefetch(rest, panel.ahead);
      running = combine(running, read<1>(rest, 0, code));
    }
    if (count > 0) {
      prefetch(rest, panel.ahead);
      running = combine(running, read_partial(rest, count, panel.limit, code));
    }
    return running;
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
    const auto add = [&](std::int64_t j, S more) HWY_ATTR {
      std::byte* const total = totals + j * state_size;
      if (!fresh) more = combine(load_states<words>(d, total), more);
      store_states<words>(more, d, total);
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
    return {rows, columns, clear, finish, in_size, dtype_of<Lane>, steps, final, next};
  }
};

/// For totals that neither overflow nor drift.
inline constexpr std::int64_t unlimited_steps = std::int64_t{1} << 60;

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
