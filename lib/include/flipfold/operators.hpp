// The reduction operators and maps, and the rules that differ from one operator to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "flipfold/dtype.hpp"

namespace flipfold {

/// A built-in reduction. New ones are added at the end, so a value keeps its meaning.
enum class Op : std::uint8_t {
  sum,
  prod,
  mean,
  min,
  max,
  minmax,
  argmin,
  argmax,
  any,
  all,
  count,
  bit_and,
  bit_or,
  bit_xor,
  logsumexp,
  var,
  std,
  mean_var,
  norm,
};

/// What is done to each element before it is combined.
enum class Map : std::uint8_t { identity, abs, square, nonzero };

namespace detail {

/// The step that joins two partial results. Each back end defines every one of these once, and
/// several operators can share one.
enum class Combine : std::uint8_t {
  add,
  multiply,
  min,
  max,
  minmax,
  argmin,
  argmax,
  bit_and,
  bit_or,
  bit_xor,
  logsumexp,
  weighted_add,  ///< A sum of terms times weights, and a sum of the weights. A mask's are 0 or 1.
  moments,       ///< A count, a mean in two words, and the sum of squared distances from it.
  power_sums,    ///< The sums of x^0, x^1 and x^2, in integers.
  norm,          ///< Sums of squares, at three scales.
};

enum class Method : std::uint8_t {
  arithmetic,  ///< It rounds or wraps, in at least 32 bits.
  bitwise,
  comparison,  ///< It keeps the largest integer key: see core/ordered_key.hpp.
};

/// All that plans and launches know of a Combine.
struct CombineFacts {
  std::string_view name;
  Method method;
  int words;            ///< In its state.
  int results;          ///< The values that one output has.
  bool needs_position;  ///< Each term comes with its logical position.
  bool finds_minimum;
  bool identity_is_minus_zero;  ///< Its result for no terms is still +0.
  Combine on_booleans;          ///< What to use when every term is 0 or 1. Usually itself.
};

// clang-format off
constexpr CombineFacts define(Combine combine) {
  using enum Combine;
  using enum Method;
  constexpr bool yes = true;
  constexpr bool no = false;
  switch (combine) {
    //                         name            method  words results position least -0  on booleans
    case add:          return {"add",          arithmetic, 1, 1,      no,      no,  yes, add};
    case multiply:     return {"multiply",     arithmetic, 1, 1,      no,      no,  no,  multiply};
    case min:          return {"min",          comparison, 1, 1,      no,      yes, no,  min};
    case max:          return {"max",          comparison, 1, 1,      no,      no,  no,  max};
    case minmax:       return {"minmax",       comparison, 2, 2,      no,      no,  no,  minmax};
    case argmin:       return {"argmin",       comparison, 2, 1,      yes,     yes, no,  argmin};
    case argmax:       return {"argmax",       comparison, 2, 1,      yes,     no,  no,  argmax};
    case bit_and:      return {"bit_and",      bitwise,    1, 1,      no,      no,  no,  min};
    case bit_or:       return {"bit_or",       bitwise,    1, 1,      no,      no,  no,  max};
    case bit_xor:      return {"bit_xor",      bitwise,    1, 1,      no,      no,  no,  bit_xor};
    case logsumexp:    return {"logsumexp",    arithmetic, 2, 1,      no,      no,  no,  logsumexp};
    case weighted_add: return {"weighted_add", arithmetic, 2, 1,      no,      no,  no,  weighted_add};
    case moments:      return {"moments",      arithmetic, 4, 1,      no,      no,  no,  moments};
    case power_sums:   return {"power_sums",   arithmetic, 3, 1,      no,      no,  no,  power_sums};
    case norm:         return {"norm",         arithmetic, 3, 1,      no,      no,  no,  norm};
  }
  return {};
}
// clang-format on

/// The element types that an operator takes. Each includes the one before it, and `bool`.
enum class Inputs : std::uint8_t { integers, reals, numbers };

/// How the result's type follows from the input's.
enum class ResultRule : std::uint8_t {
  widened,   ///< Integers become 64 bits wide.
  floating,  ///< Integers become `f64`, and are worked in it.
  unchanged,
  position,
  truth,
  tally,
};

/// The last step from a total to a result.
enum class Finish : std::uint8_t {
  none,
  divide,  ///< By the number of terms, or by the sum of their weights.
  root,
  variance,
  deviation,
  mean_and_variance,
};

constexpr bool takes_correction(Finish finish) { return finish >= Finish::variance; }

/// The values that one output has.
constexpr int results_of(const CombineFacts& combine, Finish finish) {
  return finish == Finish::mean_and_variance ? 2 : combine.results;
}

/// All that the checks and the planner know of an Op.
struct OperatorFacts {
  std::string_view name;
  Combine combine;
  Inputs inputs;
  ResultRule result;
  bool takes_map;
  bool takes_init;
  bool takes_empty;
  bool takes_exact;
  bool takes_weights;
  bool takes_indices;
  Finish finish;
};

// clang-format off
constexpr OperatorFacts define(Op op) {
  using enum Combine;
  using enum Finish;
  using enum Inputs;
  using enum ResultRule;
  constexpr bool yes = true;
  constexpr bool no = false;
  switch (op) {
    //                          name         combine    inputs    result     map  init empty exact weights indices finish
    case Op::sum:       return {"sum",       add,       numbers,  widened,   yes, yes, yes,  yes,  yes,    no,     none};
    case Op::prod:      return {"prod",      multiply,  reals,    widened,   no,  yes, yes,  no,   no,     no,     none};
    case Op::mean:      return {"mean",      add,       reals,    floating,  yes, no,  yes,  yes,  yes,    no,     divide};
    case Op::min:       return {"min",       min,       reals,    unchanged, yes, yes, no,   no,   no,     yes,    none};
    case Op::max:       return {"max",       max,       reals,    unchanged, yes, yes, no,   no,   no,     yes,    none};
    case Op::minmax:    return {"minmax",    minmax,    reals,    unchanged, no,  no,  no,   no,   no,     no,     none};
    case Op::argmin:    return {"argmin",    argmin,    reals,    position,  no,  no,  no,   no,   no,     no,     none};
    case Op::argmax:    return {"argmax",    argmax,    reals,    position,  no,  no,  no,   no,   no,     no,     none};
    case Op::any:       return {"any",       max,       reals,    truth,     no,  yes, yes,  no,   no,     no,     none};
    case Op::all:       return {"all",       min,       reals,    truth,     no,  yes, yes,  no,   no,     no,     none};
    case Op::count:     return {"count",     add,       reals,    tally,     no,  no,  yes,  no,   no,     no,     none};
    case Op::bit_and:   return {"bit_and",   bit_and,   integers, unchanged, no,  yes, yes,  no,   no,     no,     none};
    case Op::bit_or:    return {"bit_or",    bit_or,    integers, unchanged, no,  yes, yes,  no,   no,     no,     none};
    case Op::bit_xor:   return {"bit_xor",   bit_xor,   integers, unchanged, no,  yes, yes,  no,   no,     no,     none};
    case Op::logsumexp: return {"logsumexp", logsumexp, reals,    floating,  no,  no,  yes,  no,   no,     no,     none};
    case Op::var:       return {"var",       moments,   reals,    floating,  no,  no,  yes,  no,   no,     no,     variance};
    case Op::std:       return {"std",       moments,   reals,    floating,  no,  no,  yes,  no,   no,     no,     deviation};
    case Op::mean_var:  return {"mean_var",  moments,   reals,    floating,  no,  no,  yes,  no,   no,     no,     mean_and_variance};
    case Op::norm:      return {"norm",      norm,      reals,    floating,  no,  no,  yes,  no,   no,     no,     root};
  }
  return {};
}
// clang-format on

template <class Enum>
constexpr std::size_t count_defined() {
  std::size_t count = 0;
  while (!define(static_cast<Enum>(count)).name.empty()) ++count;
  return count;
}

/// The rows of a `define`, in order. They are written as a switch so that none can be left out.
template <class Enum>
constexpr auto tabulate() {
  std::array<decltype(define(Enum{})), count_defined<Enum>()> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = define(static_cast<Enum>(i));
  return rows;
}

inline constexpr auto combine_facts = tabulate<Combine>();
inline constexpr auto operator_facts = tabulate<Op>();

inline constexpr std::array<std::string_view, 4> map_names{"identity", "abs", "square", "nonzero"};

constexpr const CombineFacts& facts(Combine combine) {
  return combine_facts[static_cast<std::size_t>(combine)];
}
constexpr const OperatorFacts& facts(Op op) { return operator_facts[static_cast<std::size_t>(op)]; }

constexpr int results_of(Op op) { return results_of(facts(facts(op).combine), facts(op).finish); }

}  // namespace detail

constexpr std::string_view name(Op op) { return detail::facts(op).name; }
constexpr std::string_view name(Map map) {
  return detail::map_names[static_cast<std::size_t>(map)];
}

/// The type that `op` gives for `input` when no other is asked for.
constexpr DType result_type(Op op, DType input) {
  using enum detail::ResultRule;
  const bool whole = input == DType::boolean || is_signed(input) || is_unsigned(input);
  switch (detail::facts(op).result) {
    case widened: return whole ? integer_type(8, !is_unsigned(input)) : input;
    case floating: return whole ? DType::f64 : input;
    case position:
    case tally: return DType::i64;
    case truth: return DType::boolean;
    case unchanged: break;
  }
  return input;
}

}  // namespace flipfold
