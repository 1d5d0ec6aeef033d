#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.hpp"
#include "cpu/reduce/reading.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// Where the runs of a tile are, from its first element.
struct Runs {
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t bytes;
};

/// Points a panel at a dense tile of scratch.
inline void move_to(Panel& panel, const std::byte* tile, std::int64_t rows, std::int64_t length,
                    int size) {
  panel.data = tile;
  panel.limit = tile + rows * length * size + cache_line;
  panel.rows = rows;
  panel.length = length;
  panel.row_stride = length * size;
  panel.ahead = 0;
}

/// Makes panels of one array: the source, a mask or weights. `point_at` starts one where it lies,
/// and each of the steps after that moves it to a tile in the cache.
class OperandReader {
 public:
  static constexpr std::int64_t scratch_bytes = 2 * Arena::piece_bytes(scratch_tile_bytes / 8);

  /// `stride` says which of an axis's strides is this array's.
  OperandReader(const std::byte* first, const InputRange& range, int size,
                Stride<ReduceAxis> stride, Arena& arena);

  int size() const { return size_; }
  std::int64_t stride(const ReduceAxis& axis) const { return axis.*stride_; }
  Panel& panel() { return panel_; }

  void point_at(std::int64_t offset, std::int64_t rows, std::int64_t row_stride,
                std::int64_t length, std::int64_t ahead) {
    panel_.data = first_ + offset;
    panel_.limit = limit_;
    panel_.rows = rows;
    panel_.length = length;
    panel_.row_stride = row_stride;
    panel_.ahead = ahead;
  }

  /// For a panel whose elements are `stride` bytes apart along a row.
  void densify(std::int64_t stride);
  /// Each row becomes the runs that lie at offsets from its start.
  void gather(const Runs& runs);
  void transpose();

  /// A tile that the panel is not in, and the step that moves it there once that is written.
  std::byte* spare_tile() const { return panel_.data == tiles_[0] ? tiles_[1] : tiles_[0]; }
  void move_to(const std::byte* tile, std::int64_t rows, std::int64_t length) {
    cpu::move_to(panel_, tile, rows, length, size_);
  }

 private:
  /// Updated in place, to avoid a store-forwarding stall.
  Panel panel_{};
  const std::byte* first_;
  ReadLimit limit_;
  int size_;
  Stride<ReduceAxis> stride_;
  std::array<std::byte*, 2> tiles_;
};

}  // namespace flipfold::detail::cpu
