#include "cpu/reduce/panel_reader.hpp"

namespace flipfold::detail::cpu {

PanelReader::PanelReader(const ReducePlan& plan, const Tiling& tiling, const Reading& reading,
                         const Arrays& arrays, Arena& arena)
    : tiling_(tiling),
      joins_rows_(tiling.loop == Loop::all && tiling.copies_sides),
      reader_(plan, reading, arrays, arena),
      offsets_(reinterpret_cast<std::int64_t*>(arena.take(tiling.most_lanes(), most_operands))) {}

std::int64_t PanelReader::start(const Odometer<ReduceAxis>& tile) {
  outputs_ = tiling_.lanes(tile);
  tile_ = tile.offsets();
  if (tiling_.loop == Loop::gathered) {
    std::int64_t* offsets = offsets_;
    reader_.for_each_operand([&](const OperandReader& operand, std::uint64_t /*stand_in*/) {
      find_runs(operand, offsets);
      offsets += outputs_;
    });
  }
  return outputs_;
}

/// With runs, a tile starts at the start of one.
void PanelReader::find_runs(const OperandReader& operand, std::int64_t* offsets) const {
  const ReduceAxes& outer = tiling_.runs;
  const std::int64_t extent = outer.back().extent;
  const std::int64_t stride = operand.stride(outer.back());
  const std::int64_t runs = outputs_ / tiling_.run;
  Odometer at(outer, tile_.output / tiling_.run);
  for (std::int64_t j = 0; j < runs; at.next_row()) {
    const std::int64_t count = std::min(runs - j, extent - at.index(outer.size() - 1));
    const std::int64_t first = operand.stride(at.offsets());
    for (std::int64_t i = 0; i < count; ++i) offsets[j + i] = first + i * stride;
    j += count;
  }
}

const Panel& PanelReader::read(const Odometer<ReduceAxis>& step) {
  const Cut& down = tiling_.down;
  const Cut& along = tiling_.along;
  const Loop loop = tiling_.loop;
  const bool by_rows = loop == Loop::rows || loop == Loop::tiny_rows || loop == Loop::transposed;
  const std::int64_t rows = by_rows ? outputs_ : down.count(step);
  const std::int64_t length = loop == Loop::columns ? outputs_ : along.count(step);
  const OperandReader& source = reader_.source();
  const std::int64_t* offsets = offsets_;
  reader_.for_each_operand([&](OperandReader& operand, std::uint64_t /*stand_in*/) {
    const bool is_side = &operand != &source;
    operand.point_at(operand.stride(tile_) + operand.stride(step.offsets()), rows,
                     operand.stride(by_rows ? tiling_.across.axis : down.axis), length,
                     !is_side               ? tiling_.ahead
                     : tiling_.sides_follow ? tiling_.ahead / source.size() * operand.size()
                                            : 0);
    if (loop == Loop::gathered) {
      operand.gather({offsets, outputs_ / tiling_.run, tiling_.run * operand.size()});
      offsets += outputs_;
      return;
    }
    if (is_side && tiling_.repeats_side) {
      operand.panel().length = repeated_side_elements;
      return operand.densify(0);
    }
    if (is_side && tiling_.copies_sides)
      operand.densify(operand.stride(loop == Loop::columns ? tiling_.across.axis : along.axis));
    if (loop == Loop::transposed) operand.transpose();
  });

  Panel& panel = reader_.terms();
  panel.side.repeats = tiling_.repeats_side;
  panel.position = step->position;
  panel.position_down = loop == Loop::transposed ? along.axis.position : down.axis.position;
  panel.position_along = loop == Loop::transposed ? 0 : along.axis.position;
  // Only a side can have kept the planner from joining these rows.
  if (joins_rows_ && panel.is_dense(reader_.term_size()) &&
      panel.position_down == length * panel.position_along) {
    panel = panel.widened(rows);
    panel.position_along = along.axis.position;
  }
  return panel;
}

}  // namespace flipfold::detail::cpu
