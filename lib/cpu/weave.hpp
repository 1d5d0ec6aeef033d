// Where an input's innermost axes are too short to load one by one, their whole span, gaps and
// all, is read as one row of columns. Each lane of it gets a total of its own, and an output's
// lanes are combined only once, when the outer reduced axes are done.
//
//   aaabbb..aaabbb..      the weave: two kept, three reduced, a gap, and two more reduced
//   aaabbb..aaabbb..      the next index of an outer reduced axis
#pragma once

#include <cstdint>
#include <span>

#include "core/reduce_plan.hpp"
#include "cpu/host_memory.hpp"

namespace flipfold::detail::cpu {

/// By default, that of a tile whose lanes are its outputs.
struct Weave {
  Axes kept;                   ///< `in` counts lanes.
  Axes reduced;                ///< `in` counts lanes, and `out` positions.
  bool ends_in_chunk = false;  ///< The first of `kept` is only a chunk of its axis.
  /// For each index of that chunk, and then the lanes that its last index takes.
  std::int64_t outputs_each = 1;
  std::int64_t lanes_each = 1;
  std::int64_t last_lanes = 1;
};

/// Sets `weave`, of at most `width` lanes, if one pays. `kept` is the plan's, perhaps split.
bool find_weave(Weave& weave, const ReducePlan& plan, const Axes& kept, std::int64_t width);

/// A weave as tables: a term of an output is in the lane `of_output[output] + of_term[term]`.
struct LaneMap {
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 5 * Arena::piece_bytes(width);
  }

  LaneMap(const Weave& weave, Arena& arena, std::int64_t width);

  std::span<const std::int64_t> of_output;
  std::span<const std::int64_t> of_term;
  std::span<const std::int64_t> positions;  ///< What each term adds to its lane's position.
  std::byte* spare;                         ///< Room for two values of each lane.
};

}  // namespace flipfold::detail::cpu
