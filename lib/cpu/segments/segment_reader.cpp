#include "cpu/segments/segment_reader.hpp"

#include <algorithm>
#include <cstring>

#include "core/lookahead.hpp"

namespace flipfold::detail::cpu {
namespace {

/// With more lanes, one segment is work enough for a call of the kernels.
constexpr std::int64_t most_batched_lanes = 8;
constexpr std::int64_t most_batched_outputs = 1024;
/// Of a panel that is read where it lies.
constexpr std::int64_t panel_bytes = std::int64_t{1} << 20;
constexpr std::int64_t ahead_bytes = 8192;

bool is_dense(const Recipe& recipe, const ReduceAxis& axis) {
  const int size = size_of(recipe.input);
  return axis.source == size && (!recipe.selection.masked || axis.mask == 1) &&
         (!recipe.selection.weighted || axis.second == size);
}

bool is_read_in_place(const Recipe& recipe, const Reading& reading, const ReduceAxis& row) {
  return !reading.converts && !reading.stages && is_dense(recipe, row) &&
         (reading.extra != Extra::mask || recipe.selection.masked);
}

template <std::size_t Size>
void pad_row(std::byte* to, std::int64_t room, const std::byte* from, std::int64_t stride,
             std::int64_t length, std::uint64_t stand_in) {
  const auto* const other = reinterpret_cast<const std::byte*>(&stand_in);
  for (std::int64_t j = 0; j < room; ++j)
    std::memcpy(to + j * Size, j < length ? from + j * stride : other, Size);
}

}  // namespace

SegmentLayout::SegmentLayout(const ReducePlan& plan, const Reading& reading)
    : blocks(plan.kept), along(plan.reduced.back()) {
  if (blocks.back().output == 1 && plan.segments.output > 1) {
    lanes = blocks.back();
    blocks.back() = unit_axis<ReduceAxis>;
  }
  const Recipe& recipe = plan.recipe;
  const int size = size_of(recipe.input);
  tile_elements = scratch_tile_bytes / std::max(size, reading.converts ? size_of(recipe.work) : 0);
  const bool in_place = is_read_in_place(recipe, reading, lanes.extent > 1 ? lanes : along);
  panel_elements = in_place ? panel_bytes / size : tile_elements;
  const bool batches = lanes.extent == plan.segments.output && lanes.extent <= most_batched_lanes;
  width = batches ? std::min(reading.width, most_batched_outputs)
                  : std::min({reading.width, lanes.extent, panel_elements / reading.least_rows});
  batch = batches ? width / lanes.extent : 0;
}

SegmentReader::SegmentReader(const ReducePlan& plan, const SegmentLayout& layout,
                             const Reading& reading, const Arrays& arrays, Arena& arena)
    : layout_(layout),
      reader_(plan, reading, arrays, arena),
      ahead_(plan.elements() * reader_.source().size() <= Lookahead::cached_bytes
                 ? 0
                 : ahead_bytes / reader_.source().size()),
      in_place_(is_read_in_place(plan.recipe, reading, layout.along)) {}

const Panel& SegmentReader::terms(std::int64_t position, bool as_columns) {
  Panel& panel = reader_.terms();
  panel.position = position;
  panel.position_down = as_columns ? 1 : 0;
  panel.position_along = as_columns ? 0 : 1;
  return panel;
}

const Panel& SegmentReader::read_part(const ReduceAxis& at, std::int64_t lanes, std::int64_t start,
                                      std::int64_t first, std::int64_t count) {
  const bool as_columns = layout_.lanes.extent > 1;
  reader_.for_each_operand([&](OperandReader& operand, std::uint64_t /*stand_in*/) {
    const std::int64_t down = operand.stride(layout_.along);
    const std::int64_t stride = as_columns ? operand.stride(layout_.lanes) : down;
    const std::int64_t offset = operand.stride(at) + (start + first) * down;
    if (as_columns) {
      operand.point_at(offset, count, down, lanes, ceil_div(ahead_, lanes) * down);
    } else {
      operand.point_at(offset, 1, 0, count, ahead_ * down);
    }
    if (stride != operand.size()) operand.densify(stride);
  });
  return terms(first, as_columns);
}

const Panel& SegmentReader::read_even(const ReduceAxis& at, const Batch& batch, std::int64_t length,
                                      bool as_columns) {
  reader_.for_each_operand([&](OperandReader& operand, std::uint64_t /*stand_in*/) {
    const std::int64_t stride = operand.stride(layout_.along);
    operand.point_at(operand.stride(at) + batch.offsets[0] * stride, batch.count, length * stride,
                     length, ahead_ * stride);
    if (stride != operand.size()) operand.densify(stride);
    if (as_columns) operand.transpose();
  });
  return terms(0, as_columns);
}

const Panel& SegmentReader::read_padded(const ReduceAxis& at, const Batch& batch,
                                        std::int64_t length, bool as_columns) {
  const std::int64_t rows = batch.count * layout_.lanes.extent;
  reader_.for_each_operand([&](OperandReader& operand, std::uint64_t stand_in) {
    const int size = operand.size();
    const std::int64_t pitch = std::max(least_pitch, length * size);
    operand.point_at(operand.stride(at), rows, 0, length, 0);
    Panel& panel = operand.panel();
    std::byte* const tile = operand.spare_tile();
    if (layout_.lanes.extent == 1 && operand.stride(layout_.along) == size) {
      segment_kernels().pad(
          tile, pitch, {panel.data, panel.limit, batch.offsets, batch.lengths, batch.count, length},
          size, stand_in);
    } else {
      pad_by_elements(operand, tile, pitch, batch, stand_in);
    }
    operand.move_to(tile, rows, pitch / size);
    panel.length = length;
    if (as_columns) operand.transpose();
  });
  return terms(0, as_columns);
}

void SegmentReader::pad_by_elements(OperandReader& operand, std::byte* to, std::int64_t pitch,
                                    const Batch& batch, std::uint64_t stand_in) const {
  const int size = operand.size();
  const auto pad = size == 1   ? pad_row<1>
                   : size == 2 ? pad_row<2>
                   : size == 4 ? pad_row<4>
                               : pad_row<8>;
  const Panel& panel = operand.panel();
  const std::int64_t down = operand.stride(layout_.along);
  const std::int64_t across = operand.stride(layout_.lanes);
  for (std::int64_t i = 0; i < batch.count; ++i) {
    for (std::int64_t lane = 0; lane < layout_.lanes.extent; ++lane, to += pitch) {
      pad(to, panel.length, panel.data + batch.offsets[i] * down + lane * across, down,
          batch.lengths[i] <= panel.length ? batch.lengths[i] : 0, stand_in);
    }
  }
}

}  // namespace flipfold::detail::cpu
