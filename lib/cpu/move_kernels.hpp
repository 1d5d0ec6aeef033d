// The vector kernels of reverse. All of them copy; swapping and streaming are built on top.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/reverse_plan.hpp"

namespace flipfold::detail::cpu {

/// One side of a block: where its first cell is, and the steps in bytes to the next row and cell.
struct Side {
  std::byte* first;
  std::int64_t down;
  std::int64_t along;
};

/// Some cells of some rows of a move. The sides do not overlap, and need not be aligned.
struct Block {
  Side to;
  Side from;
  std::int64_t rows;
  std::int64_t cells;
};

/// The block with its rows walked the other way, on both sides.
inline Block backwards(Block block) {
  for (Side* side : {&block.to, &block.from}) {
    side->first += (block.cells - 1) * side->along;
    side->along = -side->along;
  }
  return block;
}

/// A longer row is a stream of its own.
inline constexpr std::int64_t max_zigzag_row = 2048;

/// Whether short rows run one way in the input, and follow each other the other way. No prefetcher
/// follows that, so such rows are written from their ends, which makes the reads one stream.
inline bool zigzags(const Move& move) {
  return move.axes.size() > 1 && move.row().extent * move.cell <= max_zigzag_row &&
         (move.row().in < 0) != (move.axes[move.axes.size() - 2].in < 0);
}

/// A move's cell, prepared for byte shuffles.
struct Cell {
  explicit Cell(const Move& move);

  std::int64_t size;
  const std::uint8_t* order;  ///< Null unless the cell is shuffled.
  /// Up to 16 bytes: table 0 moves as many whole cells as fit in 16 bytes, the way the row goes.
  /// Above that: table `4 * to + from` takes what the `to`th 16 bytes need of the `from`th.
  alignas(16) std::array<std::array<std::uint8_t, 16>, 16> tables;
};

using MoveKernel = void (*)(const Block& block, const Cell& cell);

struct MoveKernels {
  /// For blocks whose steps along the row are the move's, or dense where the move's are dense.
  MoveKernel copy;
  /// Exchanges the sides of a block in one pass. Null for moves that must go through a stage.
  MoveKernel swap;
  /// Writes whole, aligned cache lines past the cache.
  void (*stream_lines)(std::byte* to, const std::byte* from, std::int64_t bytes);
};

MoveKernels find_move_kernels(const Move& move);

}  // namespace flipfold::detail::cpu
