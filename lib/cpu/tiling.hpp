// How the CPU cuts a reduction up. A tile is some consecutive outputs; a step brings one panel of
// elements to a tile. A tile is done when it has taken every step.
#pragma once

#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/weave.hpp"

namespace flipfold::detail::cpu {

/// How a step's elements are read.
enum class Reading : std::uint8_t {
  columns,     ///< An output per column.
  rows,        ///< An output per row.
  all,         ///< One output.
  transposed,  ///< An output per short row, turned into columns in a scratch tile.
  gathered,    ///< A run of outputs at a time, into columns in a scratch tile.
};

/// The most outputs in a tile: their totals stay in the first-level cache.
inline constexpr std::int64_t max_tile_width = 4096;
/// The size of a panel that goes through a scratch tile, for the same reason.
inline constexpr std::int64_t scratch_tile_bytes = std::int64_t{16} << 10;

/// One axis of the plan, taken `size` indices at a time.
struct Cut {
  Axis axis{1, 0, 0};
  std::int64_t size = 1;
  int slot = -1;  ///< Where its chunks are in the odometer's axes; -1 if it is not in use.

  /// How many indices the chunk at `at` has.
  std::int64_t count(const Odometer& at) const {
    return slot < 0 ? 1 : std::min(size, axis.extent - at.index(slot) * size);
  }
};

/// Replaces an axis by its chunks, of at most `size`.
Cut cut(Axes& axes, int slot, std::int64_t size);

struct Tiling {
  /// `converts` says that elements pass through a scratch tile to be converted. A panel is kept
  /// small enough for there to be `jobs` of them. A tile has at most `width` outputs.
  Tiling(const ReducePlan& plan, bool converts, std::int64_t jobs,
         std::int64_t width = max_tile_width);

  std::int64_t outputs(const Odometer& tile) const {
    return across.count(tile) * weave.outputs_each;
  }
  /// How many totals a tile has. Unless it is woven, each is an output.
  std::int64_t lanes(const Odometer& tile) const { return lanes_of(across.count(tile)); }
  std::int64_t most_lanes() const { return lanes_of(across.size); }

  Reading reading;
  bool woven = false;
  Weave weave;
  std::int64_t run = 1;    ///< When gathering, how many outputs lie side by side in the input.
  Axes runs;               ///< When gathering, the kept axes that go from run to run.
  std::int64_t ahead = 0;  ///< For each panel that lies in the input.
  Axes tiles;  ///< `in` is in bytes and `out` counts outputs. When gathering, only `out` is set.
  Axes steps;  ///< The plan's reduced axes, with chunks in place of those that panels span.
  Cut across;  ///< Of a kept axis: the outputs of a tile.
  Cut down;    ///< Of a reduced axis that goes from row to row.
  Cut along;   ///< Of the reduced axis that goes along a row.

 private:
  std::int64_t lanes_of(std::int64_t count) const {
    return (count - 1) * weave.lanes_each + weave.last_lanes;
  }
  void cut_weave();
  void cut_panels(const ReducePlan& plan, std::int64_t elements, std::int64_t width);
  void follow_destination(const ReducePlan& plan);
  std::int64_t choose_ahead(const ReducePlan& plan) const;
};

}  // namespace flipfold::detail::cpu
