// How a move is cut into blocks, and the walk over those.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {

/// A block that waits on the stack while its place is overwritten.
inline constexpr std::int64_t staged_block_bytes = 2048;

enum class MoveMethod : std::uint8_t { direct, streamed, staged };

/// A move's schedule: a grid of blocks, and how each is written.
struct MoveSchedule {
  MoveSchedule(const Move& planned, bool large);

  const Move& move;
  MoveKernels kernels;
  Cell cell;
  MoveMethod method;
  bool prefetches;
  bool cuts_at_lines;  ///< The cuts in a row are moved back to where a line of the output starts.
  MoveAxes blocks;
  MoveAxis down;
  MoveAxis along;
  std::int64_t rows;
  std::int64_t cells;
  Steps steps;
  Steps to_stage;  ///< The same, but to rows that are dense and follow each other.
};

struct Block {
  Corner corner;
  Extent extent;
};

inline std::int64_t offset_in_line(const std::byte* at) {
  return reinterpret_cast<std::intptr_t>(at) & (cache_line - 1);
}

/// For the cells of a kernel that streams, whose size is a power of two.
inline std::int64_t in_cells(std::int64_t bytes, const Cell& cell) {
  return bytes >> std::countr_zero(static_cast<std::uint64_t>(cell.size));
}

/// Walks some consecutive blocks of a grid.
class Cursor {
 public:
  Cursor(const MoveSchedule& schedule, Corner start, std::int64_t first, std::int64_t last)
      : schedule_(schedule), start_(start), at_(schedule.blocks, first), left_(last - first) {}

  bool done() const { return left_ == 0; }

  /// It writes the block where it is to stay: see MoveKernel on the cost of a copy.
  void take(Block& block) {
    const int last = schedule_.blocks.size() - 1;
    std::byte* const to = start_.to + at_->destination;
    const std::int64_t first = at_.index(last) * schedule_.cells;
    const std::int64_t left = schedule_.along.extent - first;
    const std::int64_t back =
        schedule_.cuts_at_lines ? in_cells(offset_in_line(to), schedule_.cell) : 0;
    const std::int64_t before = first == 0 ? 0 : back;
    block.corner.to = to - before * schedule_.along.destination;
    block.corner.from = start_.from + at_->source - before * schedule_.along.source;
    block.extent.rows =
        std::min(schedule_.rows, schedule_.down.extent - at_.index(last - 1) * schedule_.rows);
    block.extent.cells = before + (left > schedule_.cells ? schedule_.cells - back : left);
    at_.advance();
    --left_;
  }

 private:
  const MoveSchedule& schedule_;
  Corner start_;
  Odometer<MoveAxis> at_;
  std::int64_t left_;
};

}  // namespace flipfold::detail::cpu
