// The vector kernels of reverse. Every move has one that copies. Where it has none that swaps or
// streams, those are built on top.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/reverse_plan.hpp"

namespace flipfold::detail::cpu {

/// In bytes, on one side of a block: to the next row, and to the next cell of a row.
struct Step {
  std::int64_t down;
  std::int64_t along;
};

struct Steps {
  Step to;
  Step from;
};

/// A block's first cell on each side. The sides do not overlap, and need not be aligned.
struct Corner {
  std::byte* to;
  std::byte* from;
};

struct Extent {
  std::int64_t rows;
  std::int64_t cells;
};

/// A move's cell, prepared for byte shuffles.
struct Cell {
  explicit Cell(const Move& move);

  std::int64_t size;
  const std::uint8_t* order;                  ///< Null unless the cell is shuffled.
  std::array<std::int64_t, 2> end_windows{};  ///< In bytes from a row's last cell.
  /// Up to 16 bytes: table 0 moves as many whole cells as fit in 16 bytes, the way the row goes,
  /// and tables 1 and 2 make a row's last 16 bytes of the vectors that `end_windows` says where to
  /// load. Above that: table `4 * to + from` takes what the `to`th 16 bytes need of the `from`th.
  alignas(16) std::array<std::array<std::uint8_t, 16>, 16> tables;

  /// For a long row of cells that do not divide 16: as many whole cells as fit in a cache line,
  /// from two loads, which start `windows` bytes from the first of those cells. For a mirrored row
  /// the result then has its four blocks of 16 bytes in reverse order.
  struct Line {
    std::array<std::int64_t, 2> windows;
    std::array<std::array<std::uint8_t, 64>, 2> tables;
  };
  std::optional<Line> line;
};

/// What differs from block to block travels in registers. A load that spans two recent stores waits
/// for every store before them, which after streaming stores takes as long as the block does.
using MoveKernel = void (*)(Corner corner, Extent extent, const Steps& steps, const Cell& cell);

struct MoveKernels {
  /// For blocks whose steps along the row are the move's, or dense where the move's are dense.
  MoveKernel copy;
  /// Exchanges the sides of a block in one pass. Null for moves that must go through a stage.
  MoveKernel swap;
  /// Copies rows that are whole lines of the output, past the cache. Null for moves that must go
  /// through a stage.
  MoveKernel stream;
  /// Writes whole, aligned cache lines past the cache.
  void (*stream_lines)(std::byte* to, const std::byte* from, std::int64_t bytes);
};

MoveKernels find_move_kernels(const Move& move);

}  // namespace flipfold::detail::cpu
