#include "cpu/reduce/panel_reader.hpp"

#include <cstring>
#include <utility>

#include "cpu/runtime/prefetch.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Converting stops this often to prefetch.
constexpr std::int64_t conversion_bytes = 1024;

/// Where the runs of a tile are.
struct Runs {
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t bytes;
};

/// Runs of exactly `Size` bytes.
template <std::size_t Size>
void gather_cells(std::byte* to, const Panel& panel, const Runs& runs) {
  const std::int64_t count = runs.count;
  const std::int64_t rows = panel.rows;
  const std::int64_t stride = panel.row_stride;
  const std::byte* const from = panel.data;
  const auto move = [=](std::int64_t r, std::int64_t j, std::int64_t offset) {
    std::memcpy(to + (r * count + j) * Size, from + r * stride + offset, Size);
  };
  if (rows > count || std::abs(stride) < cache_line) {
    for (std::int64_t j = 0; j < count; ++j) {
      const std::int64_t offset = runs.offsets[j];
      prefetch(from, offset + panel.ahead);
#pragma GCC unroll 4
      for (std::int64_t r = 0; r < rows; ++r) move(r, j, offset);
    }
  } else {
    const std::int64_t* const offsets = runs.offsets;
    for (std::int64_t r = 0; r < rows; ++r) {
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < count; ++j) move(r, j, offsets[j]);
    }
  }
}

/// Runs of at least `Piece` bytes. The last piece of each overlaps the one before it.
template <std::size_t Piece>
void gather_runs(std::byte* to, const Panel& panel, const Runs& runs) {
  const auto [offsets, count, bytes] = runs;
  const std::int64_t ahead = panel.ahead;
  const std::int64_t last = bytes - static_cast<std::int64_t>(Piece);
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    const std::byte* const row = panel.data + r * panel.row_stride;
    for (std::int64_t j = 0; j < count; ++j, to += bytes) {
      const std::byte* const from = row + offsets[j];
      for (std::int64_t at = 0; at < last; at += Piece) {
        if constexpr (Piece == cache_line) prefetch(from, ahead + at);
        std::memcpy(to + at, from + at, Piece);
      }
      prefetch(from, ahead + last);
      std::memcpy(to + last, from + last, Piece);
    }
  }
}

auto find_gather(std::int64_t bytes) {
  switch (bytes) {
    case 1: return gather_cells<1>;
    case 2: return gather_cells<2>;
    case 4: return gather_cells<4>;
    case 8: return gather_cells<8>;
    default:
      return bytes >= 64   ? gather_runs<64>
             : bytes >= 16 ? gather_runs<16>
             : bytes >= 8  ? gather_runs<8>
             : bytes >= 4  ? gather_runs<4>
                           : gather_runs<2>;
  }
}

}  // namespace

PanelReader::PanelReader(const ReducePlan& plan, const Tiling& tiling, bool converts,
                         const std::byte* source, Arena& arena)
    : plan_(plan),
      tiling_(tiling),
      source_(source),
      size_(size_of(plan.recipe.input)),
      moved_(arena.take(scratch_tile_bytes / 8)),
      converted_(arena.take(scratch_tile_bytes / 8)),
      offsets_(reinterpret_cast<std::int64_t*>(arena.take(tiling.most_lanes()))) {
  if (converts) {
    convert_ = find_conversion(plan.recipe.input, plan.recipe.work);
    map_ = find_map(plan.recipe.map, plan.recipe.work);
  }
}

std::int64_t PanelReader::start(const Odometer<ReduceAxis>& tile) {
  outputs_ = tiling_.lanes(tile);
  tile_offset_ = plan_.source_offset + tile->source;
  if (tiling_.loop == Loop::gathered) {
    // With runs, a tile starts at the start of one.
    const ReduceAxes& outer = tiling_.runs;
    const ReduceAxis row = outer.back();
    const std::int64_t runs = outputs_ / tiling_.run;
    Odometer at(outer, tile->output / tiling_.run);
    for (std::int64_t j = 0; j < runs; at.next_row()) {
      const std::int64_t count = std::min(runs - j, row.extent - at.index(outer.size() - 1));
      for (std::int64_t i = 0; i < count; ++i) offsets_[j + i] = at->source + i * row.source;
      j += count;
    }
  }
  return outputs_;
}

const Panel& PanelReader::read(const Odometer<ReduceAxis>& step) {
  const Cut& down = tiling_.down;
  const Cut& along = tiling_.along;
  const Loop loop = tiling_.loop;
  const bool by_rows = loop == Loop::rows || loop == Loop::tiny_rows || loop == Loop::transposed;
  panel_.data = source_ + tile_offset_ + step->source;
  panel_.limit = {source_ + plan_.source_end, plan_.source_has_holes};
  panel_.rows = by_rows ? outputs_ : down.count(step);
  panel_.length = loop == Loop::columns ? outputs_ : along.count(step);
  panel_.row_stride = by_rows ? tiling_.across.axis.source : down.axis.source;
  panel_.position = step->position;
  panel_.position_down = down.axis.position;
  panel_.position_along = along.axis.position;
  panel_.ahead = tiling_.ahead;
  if (loop == Loop::gathered) gather();
  if (loop == Loop::transposed) transpose();
  if (convert_ != nullptr) convert();
  return panel_;
}

void PanelReader::move_to(const std::byte* tile, std::int64_t rows, std::int64_t length, int size) {
  panel_.data = tile;
  panel_.limit = tile + rows * length * size + cache_line;
  panel_.rows = rows;
  panel_.length = length;
  panel_.row_stride = length * size;
  panel_.ahead = 0;
}

void PanelReader::gather() {
  const Runs runs{offsets_, outputs_ / tiling_.run, tiling_.run * size_};
  find_gather(runs.bytes)(moved_, panel_, runs);
  move_to(moved_, panel_.rows, outputs_, size_);
}

void PanelReader::transpose() {
  find_transpose(size_)(moved_, panel_.rows * size_, panel_);
  // Memory would idle during the fold, so that prefetches too: half a tile further on.
  const bool in_sequence =
      panel_.ahead == panel_.rows * panel_.row_stride && panel_.row_stride == panel_.length * size_;
  const std::int64_t next = reinterpret_cast<std::intptr_t>(panel_.data) -
                            reinterpret_cast<std::intptr_t>(moved_) + panel_.ahead * 3 / 2;
  move_to(moved_, panel_.length, panel_.rows, size_);
  if (in_sequence) panel_.ahead = next;
  panel_.position_down = std::exchange(panel_.position_along, 0);
}

void PanelReader::convert() {
  const int work_size = size_of(plan_.recipe.work);
  const bool dense = panel_.row_stride == panel_.length * size_;
  const std::int64_t length = dense ? panel_.rows * panel_.length : panel_.length;
  const std::int64_t piece = panel_.ahead == 0 ? length : conversion_bytes / size_;
  for (std::int64_t r = 0; r < (dense ? 1 : panel_.rows); ++r) {
    for (std::int64_t j = 0; j < length; j += piece) {
      const std::byte* const from = panel_.data + r * panel_.row_stride + j * size_;
      const std::int64_t count = std::min(piece, length - j);
      if (panel_.ahead != 0) prefetch(from, panel_.ahead, panel_.ahead + count * size_);
      convert_(converted_ + (r * length + j) * work_size, from, count);
    }
  }
  if (map_ != nullptr) map_(converted_, panel_.rows * panel_.length);
  move_to(converted_, panel_.rows, panel_.length, work_size);
}

}  // namespace flipfold::detail::cpu
