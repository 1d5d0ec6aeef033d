#pragma once

#include <cstdint>
#include <span>

#include "cpu/host_memory.hpp"
#include "cpu/tiling.hpp"

namespace flipfold::detail::cpu {

/// A weave as tables: a term of an output is in the lane `of_output[output] + of_term[term]`.
struct LaneMap {
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 5 * Arena::piece_bytes(width);
  }

  LaneMap(const Weave& weave, Arena& arena, std::int64_t width)
      : of_output(table(weave.kept, arena, width, &Odometer::in)),
        of_term(table(weave.reduced, arena, width, &Odometer::in)),
        positions(table(weave.reduced, arena, width, &Odometer::out)),
        spare(arena.take(width, 2)) {}

  std::span<const std::int64_t> of_output;
  std::span<const std::int64_t> of_term;
  std::span<const std::int64_t> positions;  ///< What each term adds to its lane's position.
  std::byte* spare;                         ///< Room for two values of each lane.

 private:
  static std::span<const std::int64_t> table(const Axes& axes, Arena& arena, std::int64_t width,
                                             std::int64_t (Odometer::*side)() const) {
    const std::span entries(reinterpret_cast<std::int64_t*>(arena.take(width)), volume(axes));
    Odometer at(axes, 0);
    for (std::int64_t& entry : entries) {
      entry = (at.*side)();
      at.advance();
    }
    return entries;
  }
};

}  // namespace flipfold::detail::cpu
