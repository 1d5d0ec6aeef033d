// Which accumulator takes a recipe, and how its input must be read for that.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "cpu/exact/compensated_sum.hpp"
#include "cpu/exact/exact_fallback.hpp"
#include "cpu/reduce/watched.hpp"

namespace flipfold::detail::cpu {

enum class AccumulatorKind : std::uint8_t {
  cascade,
  min_max,
  arg,
  compensated_sum,
  exact_fallback
};

inline constexpr std::array accumulator_names{"cascade", "min and max", "best position",
                                              "compensated sum", "exact fallback"};

inline AccumulatorKind accumulator_for(const Recipe& recipe) {
  if (recipe.exact) return AccumulatorKind::compensated_sum;
  if (recipe.needs_position()) return AccumulatorKind::arg;
  return recipe.compares() && recipe.results() == 2 ? AccumulatorKind::min_max
                                                    : AccumulatorKind::cascade;
}

inline Reading reading_for(const Recipe& recipe, AccumulatorKind kind) {
  if (recipe.exact) {
    const bool is_fallback = kind == AccumulatorKind::exact_fallback;
    Reading reading = reading_of_terms(recipe, is_fallback || !CompensatedSum::reads_input(recipe));
    if (is_fallback) reading.width = ExactFallback::max_width;
    return reading;
  }
  Reading reading = reading_of_fold(recipe);
  if (kind == AccumulatorKind::arg && reading.longest_in_strips > 0)
    reading.longest_in_strips = max_short_row;
  return reading;
}

/// Calls `visit` with the `std::type_identity` of an accumulator of any kind but `min_max`.
void with_accumulator(AccumulatorKind kind, const Reading& reading, const auto& visit) {
  const auto as = [&]<class Accumulator>(std::type_identity<Accumulator> plain) {
    reading.watches_selection ? visit(std::type_identity<Watched<Accumulator>>()) : visit(plain);
  };
  switch (kind) {
    case AccumulatorKind::arg: return as(std::type_identity<ArgAccumulator>());
    case AccumulatorKind::compensated_sum: return as(std::type_identity<CompensatedSum>());
    case AccumulatorKind::exact_fallback: return as(std::type_identity<ExactFallback>());
    default: return as(std::type_identity<CascadeAccumulator>());
  }
}

}  // namespace flipfold::detail::cpu
