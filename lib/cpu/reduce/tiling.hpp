// How the CPU cuts a reduction up. A tile is some consecutive outputs; a step brings one panel of
// elements to a tile. A tile is done when it has taken every step.
#pragma once

#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/interleaving.hpp"
#include "cpu/reduce/reading.hpp"

namespace flipfold::detail::cpu {

/// How a step's elements are read.
enum class Loop : std::uint8_t {
  columns,     ///< An output per column.
  rows,        ///< An output per row.
  all,         ///< One output.
  tiny_rows,   ///< An output per row of 2 to 4, taken apart and folded in registers.
  transposed,  ///< An output per short row, turned into columns in a scratch tile.
  gathered,    ///< A run of outputs at a time, into columns in a scratch tile.
};

inline constexpr std::array<std::string_view, 6> loop_names{"columns",   "rows",       "one output",
                                                            "tiny rows", "transposed", "gathered"};

/// One axis of the plan, taken `size` indices at a time.
struct Cut {
  ReduceAxis axis = unit_axis<ReduceAxis>;
  std::int64_t size = 1;
  int slot = -1;  ///< Where its chunks are in the odometer's axes; -1 if it is not in use.

  /// How many indices the chunk at `at` has.
  std::int64_t count(const Odometer<ReduceAxis>& at) const {
    return slot < 0 ? 1 : std::min(size, axis.extent - at.index(slot) * size);
  }
};

/// Replaces an axis by its chunks, of at most `size`.
inline Cut cut(ReduceAxes& axes, int slot, std::int64_t size) {
  const ReduceAxis axis = axes[slot];
  size = std::max<std::int64_t>(1, std::min(size, axis.extent));
  axes[slot] = in_chunks(axis, size);
  return {axis, size, slot};
}

struct Tiling {
  /// A panel is kept small enough for there to be `jobs` of them.
  Tiling(const ReducePlan& plan, const Reading& reading, std::int64_t jobs);

  std::int64_t outputs(const Odometer<ReduceAxis>& tile) const {
    return across.count(tile) * interleaving.outputs_each;
  }
  /// How many totals a tile has. Unless it is interleaved, each is an output.
  std::int64_t lanes(const Odometer<ReduceAxis>& tile) const {
    return lanes_of(across.count(tile));
  }
  std::int64_t most_lanes() const { return lanes_of(across.size); }

  Loop loop;
  bool in_strips;  ///< The rows are short, and a kernel reads them where they lie, in order.
  bool interleaved = false;
  bool stores_once = false;   ///< A tile has one step, which stores each of its totals once.
  bool sides_follow;          ///< Any mask and weights have the source's strides, in elements.
  bool copies_sides = false;  ///< They must be made dense in a scratch tile.
  /// The one side has an element for each row of columns, so a vector of each is enough.
  bool repeats_side = false;
  Interleaving interleaving;
  std::int64_t run = 1;    ///< When gathering, how many outputs lie side by side in the input.
  ReduceAxes runs;         ///< When gathering, the kept axes that go from run to run.
  std::int64_t ahead = 0;  ///< The prefetch distance, for a panel that is read in place.
  ReduceAxes tiles;  ///< The plan's kept axes, in tiles. When gathering, they have no `source`.
  ReduceAxes steps;  ///< The plan's reduced axes, with chunks in place of those that panels span.
  Cut across;        ///< Of a kept axis: the outputs of a tile.
  Cut down;          ///< Of a reduced axis that goes from row to row.
  Cut along;         ///< Of the reduced axis that goes along a row.

 private:
  std::int64_t lanes_of(std::int64_t count) const {
    return (count - 1) * interleaving.lanes_each + interleaving.last_lanes;
  }
  std::int64_t panel_elements(const ReducePlan& plan, const Reading& reading,
                              std::int64_t jobs) const;
  void cut_interleaved();
  void cut_panels(const ReducePlan& plan, std::int64_t elements, std::int64_t width,
                  const Reading& reading);
  void follow_destination(const ReducePlan& plan);
};

}  // namespace flipfold::detail::cpu
