// An interleaving reads several short inner axes as one row of columns, gaps included. Each lane of
// that row gets a total of its own, and an output's lanes are combined only once, after the outer
// reduced axes. It is for inner axes that are too short to load one by one.
//
//   aaabbb..aaabbb..      one row: two kept, three reduced, a gap, and two more reduced
//   aaabbb..aaabbb..      the next index of an outer reduced axis
#pragma once

#include <cstdint>
#include <span>

#include "core/reduce_plan.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// An axis inside that row.
struct LaneAxis {
  std::int64_t extent;
  std::int64_t lane;
  std::int64_t position;

  static constexpr void for_each_stride(const auto& visit) {
    visit(&LaneAxis::lane);
    visit(&LaneAxis::position);
  }
};

/// By default, each lane is one output.
struct Interleaving {
  Axes<LaneAxis> kept;
  Axes<LaneAxis> reduced;
  bool ends_in_chunk = false;  ///< The first of `kept` is only a chunk of its axis.
  /// For each index of that chunk, and then the lanes that its last index takes.
  std::int64_t outputs_each = 1;
  std::int64_t lanes_each = 1;
  std::int64_t last_lanes = 1;
};

/// Sets `interleaving`, of at most `width` lanes, if one pays. `kept` is the plan's, perhaps split.
bool find_interleaving(Interleaving& interleaving, const ReducePlan& plan, const ReduceAxes& kept,
                       std::int64_t width);

/// An interleaving as tables: a term of an output is in the lane `of_output[output] +
/// of_term[term]`.
struct LaneMap {
  static std::int64_t scratch_bytes(const Recipe& recipe, std::int64_t width) {
    return (3 + facts(recipe.combine).words) * Arena::piece_bytes(width);
  }

  LaneMap(const Interleaving& interleaving, const Recipe& recipe, Arena& arena, std::int64_t width);

  std::span<const std::int64_t> of_output;
  std::span<const std::int64_t> of_term;
  std::span<const std::int64_t> positions;  ///< What each term adds to its lane's position.
  std::byte* spare;                         ///< Room for the state of each lane.
};

}  // namespace flipfold::detail::cpu
