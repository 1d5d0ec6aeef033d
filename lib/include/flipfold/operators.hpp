// The reduction operators and maps, and the rules that differ from one operator to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "flipfold/dtype.hpp"

namespace flipfold {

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
  bit_xor
};

/// What is done to each element before it is combined.
enum class Map : std::uint8_t { identity, abs, square, nonzero };

namespace detail {

/// The step that joins two values. Several operators come down to the same one.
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
  bit_xor
};

enum class ResultRule : std::uint8_t { widened, average, unchanged, position, truth, tally };

struct OperatorFacts {
  std::string_view name;
  Combine combine;
  ResultRule result;
  bool takes_map;
  bool takes_init;
  bool takes_empty;
};

// clang-format off
inline constexpr std::array<OperatorFacts, 14> operator_facts{{
    // name     combine            result                 map    init   empty
    {"sum",     Combine::add,      ResultRule::widened,   true,  true,  true},
    {"prod",    Combine::multiply, ResultRule::widened,   false, true,  true},
    {"mean",    Combine::add,      ResultRule::average,   true,  false, true},
    {"min",     Combine::min,      ResultRule::unchanged, true,  true,  false},
    {"max",     Combine::max,      ResultRule::unchanged, true,  true,  false},
    {"minmax",  Combine::minmax,   ResultRule::unchanged, false, false, false},
    {"argmin",  Combine::argmin,   ResultRule::position,  false, false, false},
    {"argmax",  Combine::argmax,   ResultRule::position,  false, false, false},
    {"any",     Combine::max,      ResultRule::truth,     false, true,  true},
    {"all",     Combine::min,      ResultRule::truth,     false, true,  true},
    {"count",   Combine::add,      ResultRule::tally,     false, false, true},
    {"bit_and", Combine::bit_and,  ResultRule::unchanged, false, true,  true},
    {"bit_or",  Combine::bit_or,   ResultRule::unchanged, false, true,  true},
    {"bit_xor", Combine::bit_xor,  ResultRule::unchanged, false, true,  true},
}};
// clang-format on

inline constexpr std::array<std::string_view, 4> map_names{"identity", "abs", "square", "nonzero"};

constexpr const OperatorFacts& facts(Op op) { return operator_facts[static_cast<std::size_t>(op)]; }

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
    case average: return whole ? DType::f64 : input;
    case position:
    case tally: return DType::i64;
    case truth: return DType::boolean;
    default: return input;
  }
}

}  // namespace flipfold
