// What the loops of a Fold are made from: an operator and a reader.
//
// An operator works on whole vectors, with one state in each lane. It has:
//
//   words              the size of its state
//   identity(d)        the state of no terms. It pads lanes, so it must change no other state
//   lift(d, x)         the state of one term
//   combine(d, a, b)   the state of the terms of both
//
// A state of one word is both the term and the result: derive such an operator from OneWord. One
// whose result takes several words to make is described in state_fold-inl.h.
//
// A reader has the types `In` and `Lane`, and `read(d, from, code)`, which loads a vector of mapped
// terms. `from` is an address, or Pieces.
//
// A shortcut is a cheaper way along a long row, where it does not matter which lane a term ends in.
// It is both a reader and an operator, and also has:
//
//   serves(d, length, code)   whether to take it
//   rejoin(d, state, code)    its state, as one of the real operator
#if defined(FLIPFOLD_CPU_OPERATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_OPERATOR_INL_H
#undef FLIPFOLD_CPU_OPERATOR_INL_H
#else
#define FLIPFOLD_CPU_OPERATOR_INL_H
#endif

#include "cpu/simd/fold.hpp"
#include "cpu/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

template <class From, class To, Map Mapping>
struct Read {
  using In = From;
  using Lane = To;

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, auto from, const KeyCode& code) {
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
};

struct Add : OneWord<Add> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Add(a, b); }
  template <class T>
  static constexpr T neutral = static_cast<T>(-0.0L);  // -0 + x is x even for x = -0.
};

/// Far below the spec's 1,024, and enough to keep a sum of equal terms within 1e-5 at any length.
inline constexpr std::int64_t float_steps = 64;
/// A 32-bit total holds this many steps of `bands` terms of 16 bits, or products of two of 8.
inline constexpr std::int64_t narrow_steps = 8192;
/// For totals that neither overflow nor drift.
inline constexpr std::int64_t unlimited_steps = std::int64_t{1} << 60;

template <class Lane>
constexpr std::int64_t steps_of = std::is_floating_point_v<Lane> ? float_steps : unlimited_steps;

/// A reader and an operator together, on the widest vectors.
template <class Reader, class Operator>
struct FoldSteps {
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
    if constexpr (Count == 1) {
      return Operator::lift(D(), Reader::read(D(), from, code));
    } else {
      constexpr int half = (Count + 1) / 2;
      return combine(read<half>(from, step, code),
                     read<Count - half>(from + half * step, step, code));
    }
  }

  /// The other lanes hold the identity, and never a mapped value.
  static HWY_INLINE S only(hn::Mask<D> valid, S state) {
    return generated<words>(
        [&](auto w) FLIPFOLD_INLINED { return hn::IfThenElse(valid, state[w], identity()[w]); });
  }

  static HWY_INLINE S read_first(const std::byte* from, std::int64_t count, const KeyCode& code) {
    return only(hn::FirstN(D(), static_cast<std::size_t>(count)), read<1>(from, 0, code));
  }

  /// The same where a whole vector may be past the limit.
  static HWY_INLINE S read_partial(const std::byte* from, std::int64_t count,
                                   const ReadLimit& limit, const KeyCode& code) {
    PartialVector<lanes * in_size> partial;
    return read_first(partial.at(from, count * in_size, limit), count, code);
  }
};

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
