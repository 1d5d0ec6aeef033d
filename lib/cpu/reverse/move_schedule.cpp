#include "cpu/reverse/move_schedule.hpp"

#include <numeric>

namespace flipfold::detail::cpu {
namespace {

/// A block that is written directly is only as small as sharing the work needs it to be.
constexpr std::int64_t direct_block_bytes = std::int64_t{32} << 10;
/// The blocks of a large move are small, so that the loads of one overlap the stores of the last.
constexpr std::int64_t prefetched_block_bytes = 1024;
/// A transposed block that waits on the stack is this long, so that it has whole lines both ways.
constexpr std::int64_t transposed_side = 64;
/// Any other is as few rows as make whole lines of the input, or else this many bytes. Its stores
/// then follow the output's rows, which is twice as fast where the strides are powers of two.
constexpr std::int64_t transposed_block_bytes = 4096;

/// Whether the move writes stretches that are long enough for streaming stores, which save reading
/// each line of a large output before overwriting it.
bool can_stream(const Move& move) {
  constexpr std::int64_t long_stretch = 8 * cache_line;
  if (move.mode != MoveMode::copy || move.kind == MoveKind::transposed) return false;
  std::int64_t stretch = move.cell;
  for (int d = move.axes.size() - 1; d >= 0 && move.axes[d].destination == stretch; --d) {
    stretch *= move.axes[d].extent;
  }
  return stretch >= long_stretch;
}

}  // namespace

MoveSchedule::MoveSchedule(const Move& planned, bool large)
    : move(planned), kernels(find_move_kernels(move)), cell(move), blocks(move.axes) {
  const bool streaming = large && can_stream(move);
  prefetches = large && move.kind != MoveKind::transposed;
  const bool in_one_pass =
      move.mode == MoveMode::copy || (move.mode == MoveMode::swap && kernels.swap != nullptr);
  method = streaming ? MoveMethod::streamed : in_one_pass ? MoveMethod::direct : MoveMethod::staged;
  const std::int64_t bytes = prefetches    ? prefetched_block_bytes
                             : in_one_pass ? direct_block_bytes
                                           : staged_block_bytes;
  const std::int64_t most = bytes / move.cell;
  const bool transposed = move.kind == MoveKind::transposed;

  if (blocks.size() == 1) {
    blocks.push_back(blocks[0]);
    blocks[0] = {1, 0, 0};
  }
  down = blocks[blocks.size() - 2];
  along = blocks.back();
  // A streamed row or grid that is a little over a block is not worth cutting.
  const std::int64_t slack = streaming ? most / 2 : 0;
  cells = along.extent <= most + slack ? along.extent : most;
  if (transposed && !in_one_pass) {
    cells =
        std::min(cells, std::max(transposed_side, most / std::max(down.extent, transposed_side)));
  }
  // A streamed block is one stretch of the output.
  const bool one_row = streaming && down.destination != along.extent * along.destination;
  rows = down.extent * cells <= most + slack ? down.extent : most / cells;
  if (transposed && in_one_pass) {
    const std::int64_t line = cache_line / std::gcd(cache_line, move.cell);
    rows = std::min(down.extent,
                    ceil_div(ceil_div(transposed_block_bytes, cells * move.cell), line) * line);
  }
  if (one_row || rows == 0) rows = 1;
  cuts_at_lines = streaming && kernels.stream != nullptr && cells < along.extent;
  steps = {{down.destination, along.destination}, {down.source, along.source}};
  to_stage = {{cells * move.cell, move.cell}, steps.from};
  blocks[blocks.size() - 2] = in_chunks(down, rows);
  blocks.back() = in_chunks(along, cells);
}

}  // namespace flipfold::detail::cpu
