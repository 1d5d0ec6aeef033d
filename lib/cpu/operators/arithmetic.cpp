// The host's definitions of the operators of one word that do not compare. cpu/simd/operator-inl.h
// says what an operator has. Each also has `find`, which picks its fold for a recipe.
#include "cpu/simd/fold.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/operators/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

/// Takes the totals of an earlier fold. A total of one word is the same as a term.
template <class Operator, class Lane>
constexpr Fold merge = FoldLoops<Read<Lane, Lane, Map::identity>, Operator>::fold(
    steps_of<Lane>, true, &merge<Operator, Lane>);

template <class Operator, class In, class Lane = In, Map Mapping = Map::identity>
constexpr Fold fold = FoldLoops<Read<In, Lane, Mapping>, Operator>::fold(steps_of<Lane>, true,
                                                                         &merge<Operator, Lane>);

/// A shortcut that loads a full vector of 8-bit or 16-bit terms, and adds neighbours into 32 bits.
template <class Term, Map Mapping>
struct PackedSum : Add {
  using In = uint32_t;
  using Lane = uint32_t;

  template <class D>
  static bool serves(D /*d*/, std::int64_t length, const KeyCode& /*code*/) {
    return length >= 2 * lanes_of<hn::Repartition<Term, D>>;
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> read(D d, const std::byte* from, const KeyCode& code) {
    const hn::Repartition<std::make_unsigned_t<Term>, D> terms;
    auto x = load(terms, from);
    if constexpr (Mapping == Map::nonzero)
      x = hn::Min(hn::And(x, broadcast(terms, code.mask)), hn::Set(terms, 1));
    if constexpr (std::is_signed_v<Term>) x = hn::Xor(x, hn::SignBit(terms));
    // That has added half its range to each signed term.
    constexpr uint32_t bias = std::is_signed_v<Term> ? (sizeof(Term) == 1 ? 4 << 7 : 2 << 15) : 0;
    auto sums = hn::BitCast(d, x);
    if constexpr (sizeof(Term) == 1) {
      sums = hn::BitCast(d, hn::SumsOf8(x));
    } else {
      sums = hn::Add(hn::And(sums, hn::Set(d, 0xffff)), hn::ShiftRight<16>(sums));
    }
    return hn::Sub(sums, hn::Set(d, bias));
  }

  template <class D>
  static HWY_INLINE State<D, 1> rejoin(D /*d*/, State<D, 1> sums, const KeyCode& /*code*/) {
    return sums;
  }
};

/// Integers of up to 16 bits, and counts, add up in 32-bit lanes on their way to 64 bits.
template <class In, Map Mapping = Map::identity>
constexpr Fold narrow_sum = FoldLoops<
    Read<In, uint32_t, Mapping>, Add,
    std::conditional_t<sizeof(In) < 4 && Mapping != Map::square, PackedSum<In, Mapping>, void>>::
    fold(narrow_steps, false,
         &fold<Add, std::conditional_t<std::is_signed_v<In>, std::int32_t, uint32_t>, uint64_t>);

template <class In, class Lane = In>
const Fold* float_sum(Map map) {
  switch (map) {
    case Map::identity: return &fold<Add, In, Lane>;
    case Map::abs: return &fold<Add, In, Lane, Map::abs>;
    case Map::square: return &fold<Add, In, Lane, Map::square>;
    default: return nullptr;
  }
}

const Fold* float_sum(Map map, DType input, DType work) {
  if (work == DType::f64) {
    if (input == DType::f32 && map == Map::identity) return &fold<Add, float, double>;
    if (input == DType::f32 && map == Map::square) return &fold<Add, float, double, Map::square>;
    return input == DType::f64 ? float_sum<double>(map) : nullptr;
  }
  switch (input) {
    case DType::f16: return float_sum<Float16, float>(map);
    case DType::bf16: return float_sum<BFloat16, float>(map);
    case DType::f32: return float_sum<float>(map);
    default: return nullptr;
  }
}

const Fold* integer_sum(DType input, DType work) {
  if (input == work && size_of(work) == 4) return &fold<Add, uint32_t>;
  switch (input) {
    case DType::i8: return &narrow_sum<std::int8_t>;
    case DType::u8: return &narrow_sum<uint8_t>;
    case DType::i16: return &narrow_sum<std::int16_t>;
    case DType::u16: return &narrow_sum<uint16_t>;
    case DType::i32: return &fold<Add, std::int32_t, uint64_t>;
    case DType::u32: return &fold<Add, uint32_t, uint64_t>;
    default: return &fold<Add, uint64_t>;
  }
}

const Fold* count(DType input) {
  switch (size_of(input)) {
    case 1: return &narrow_sum<uint8_t, Map::nonzero>;
    case 2: return &narrow_sum<uint16_t, Map::nonzero>;
    case 4: return &narrow_sum<uint32_t, Map::nonzero>;
    default: return &fold<Add, uint64_t, uint64_t, Map::nonzero>;
  }
}

struct Sum : Add {
  static const Fold* find(Map map, DType input, DType work) {
    if (is_float(work)) return float_sum(map, input, work);
    if (map == Map::nonzero) return count(input);
    if (map == Map::square && input == DType::u8) return &narrow_sum<uint8_t, Map::square>;
    return map == Map::identity ? integer_sum(input, work) : nullptr;
  }
};

struct Multiply : OneWord<Multiply> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Mul(a, b); }
  template <class T>
  static constexpr T neutral = 1;

  static const Fold* find(Map map, DType input, DType work) {
    if (map != Map::identity || input != work) return nullptr;
    if (work == DType::f32) return &fold<Multiply, float>;
    if (work == DType::f64) return &fold<Multiply, double>;
    return size_of(work) == 4 ? &fold<Multiply, uint32_t> : &fold<Multiply, uint64_t>;
  }
};

template <class Step, uint64_t Neutral>
struct Bitwise : OneWord<Step> {  // NOLINT(bugprone-crtp-constructor-accessibility): as OneWord
  template <class T>
  static constexpr T neutral = static_cast<T>(Neutral);

  static const Fold* find(Map map, DType input, DType work) {
    if (map != Map::identity || input != work) return nullptr;
    switch (size_of(work)) {
      case 1: return &fold<Step, uint8_t>;
      case 2: return &fold<Step, uint16_t>;
      case 4: return &fold<Step, uint32_t>;
      default: return &fold<Step, uint64_t>;
    }
  }
};

struct BitAnd : Bitwise<BitAnd, ~uint64_t{0}> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::And(a, b); }
};

struct BitOr : Bitwise<BitOr, 0> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Or(a, b); }
};

struct BitXor : Bitwise<BitXor, 0> {
  static HWY_INLINE auto apply(auto a, auto b) { return hn::Xor(a, b); }
};

const Fold* find_word_fold_here(Combine combine, Map map, DType input, DType work) {
  switch (combine) {
    case Combine::add: return Sum::find(map, input, work);
    case Combine::multiply: return Multiply::find(map, input, work);
    case Combine::bit_and: return BitAnd::find(map, input, work);
    case Combine::bit_or: return BitOr::find(map, input, work);
    case Combine::bit_xor: return BitXor::find(map, input, work);
    default: return nullptr;
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_word_fold_here);

const Fold* find_word_fold(Combine combine, Map map, DType input, DType work) {
  return HWY_DYNAMIC_DISPATCH(find_word_fold_here)(combine, map, input, work);
}

}  // namespace flipfold::detail::cpu
#endif
