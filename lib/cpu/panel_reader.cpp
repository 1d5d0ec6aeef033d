#include "cpu/panel_reader.hpp"

#include <cstring>

#include "cpu/prefetch.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Converting stops this often to prefetch.
constexpr std::int64_t conversion_bytes = 1024;

template <std::size_t Size>
void gather_tile(std::byte* to, const std::byte* from, const std::int64_t* offsets,
                 std::int64_t columns, std::int64_t rows, std::int64_t stride) {
  const auto move = [=](std::int64_t r, std::int64_t j, std::int64_t offset) {
    std::memcpy(to + (r * columns + j) * Size, from + r * stride + offset, Size);
  };
  if (rows > columns) {  // The longer loop goes inside.
    for (std::int64_t j = 0; j < columns; ++j) {
      const std::int64_t offset = offsets[j];
#pragma GCC unroll 4
      for (std::int64_t r = 0; r < rows; ++r) move(r, j, offset);
    }
  } else {
    for (std::int64_t r = 0; r < rows; ++r) {
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < columns; ++j) move(r, j, offsets[j]);
    }
  }
}

/// `panel` with the positions of `model`.
Panel positioned(Panel panel, const Panel& model) {
  panel.position = model.position;
  panel.position_down = model.position_down;
  panel.position_along = model.position_along;
  return panel;
}

}  // namespace

PanelReader::PanelReader(const ReducePlan& plan, const Tiling& tiling, bool converts,
                         const std::byte* source, Arena& arena)
    : plan_(plan),
      tiling_(tiling),
      source_(source),
      size_(size_of(plan.recipe.input)),
      moved_(arena.take(scratch_tile_elements)),
      converted_(arena.take(scratch_tile_elements)),
      offsets_(reinterpret_cast<std::int64_t*>(arena.take(tiling.most_lanes()))) {
  if (converts) {
    convert_ = find_conversion(plan.recipe.input, plan.recipe.work);
    map_ = find_map(plan.recipe.map, plan.recipe.work);
  }
}

std::int64_t PanelReader::start(const Odometer& tile) {
  outputs_ = tiling_.lanes(tile);
  tile_offset_ = plan_.in_offset + tile.in();
  if (tiling_.reading == Reading::gathered) {
    Odometer output(plan_.kept, tile.out());
    for (std::int64_t j = 0; j < outputs_; ++j, output.advance()) offsets_[j] = output.in();
  }
  return outputs_;
}

Panel PanelReader::read(const Odometer& step) const {
  const Cut& down = tiling_.down;
  const Cut& along = tiling_.along;
  Panel panel{.data = source_ + tile_offset_ + step.in(),
              .end = source_ + plan_.in_end,
              .rows = down.count(step),
              .length = along.count(step),
              .row_stride = down.axis.in,
              .position = step.out(),
              .position_down = down.axis.out,
              .position_along = along.axis.out,
              .ahead = tiling_.ahead};
  switch (tiling_.reading) {
    case Reading::all: break;
    case Reading::columns: panel.length = outputs_; break;
    case Reading::gathered: panel = gather(panel); break;
    case Reading::rows:
    case Reading::transposed:
      panel.rows = outputs_;
      panel.row_stride = tiling_.across.axis.in;
      if (tiling_.reading == Reading::transposed) panel = transpose(panel);
      break;
  }
  return convert_ == nullptr ? panel : convert(panel);
}

Panel PanelReader::gather(const Panel& column) const {
  const auto gather = size_ == 1   ? gather_tile<1>
                      : size_ == 2 ? gather_tile<2>
                      : size_ == 4 ? gather_tile<4>
                                   : gather_tile<8>;
  gather(moved_, column.data, offsets_, outputs_, column.rows, column.row_stride);
  return positioned(padded_panel(moved_, column.rows, outputs_, size_), column);
}

Panel PanelReader::transpose(const Panel& rows) const {
  find_transpose(size_)(moved_, rows.rows * size_, rows);
  Panel columns = padded_panel(moved_, rows.length, rows.rows, size_);
  columns.position = rows.position;
  columns.position_down = rows.position_along;
  return columns;
}

Panel PanelReader::convert(const Panel& panel) const {
  const int work_size = size_of(plan_.recipe.work);
  const Panel tile = padded_panel(converted_, panel.rows, panel.length, work_size);
  const bool dense = panel.row_stride == panel.length * size_;
  const std::int64_t length = dense ? panel.rows * panel.length : panel.length;
  const std::int64_t piece = panel.ahead == 0 ? length : conversion_bytes / size_;
  for (std::int64_t r = 0; r < (dense ? 1 : panel.rows); ++r) {
    for (std::int64_t j = 0; j < length; j += piece) {
      const std::byte* const from = panel.data + r * panel.row_stride + j * size_;
      const std::int64_t count = std::min(piece, length - j);
      if (panel.ahead != 0) prefetch(from, panel.ahead, panel.ahead + count * size_);
      convert_(converted_ + r * tile.row_stride + j * work_size, from, count);
    }
  }
  if (map_ != nullptr) map_(converted_, panel.rows * panel.length);
  return positioned(tile, panel);
}

}  // namespace flipfold::detail::cpu
