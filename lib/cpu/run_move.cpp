// Cuts a move into blocks and shares them among threads.
#include "cpu/run_move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cpu/line_writer.hpp"
#include "cpu/move_kernels.hpp"
#include "cpu/prefetch.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A block that is written directly is only as small as sharing the work needs it to be.
constexpr std::int64_t direct_block_bytes = std::int64_t{32} << 10;
/// A block that waits on the stack while its place is overwritten.
constexpr std::int64_t stage_bytes = 2048;
/// The blocks of a large move are small, so that the loads of one overlap the stores of the last.
constexpr std::int64_t prefetched_block_bytes = 1024;
/// A thread takes this many stretches in turn, and asks for each one's input some blocks ahead.
constexpr int streams = 4;
constexpr int blocks_ahead = 4;
/// The side of a transposed block: whole cache lines both ways, even for bytes.
constexpr std::int64_t transposed_side = 64;

enum class Method : std::uint8_t { direct, streamed, staged };

/// A move as a grid of blocks.
struct Grid {
  Grid(const Move& planned, bool large)
      : move(planned), kernels(find_move_kernels(move)), cell(move), blocks(move.axes) {
    const bool streaming = large && can_stream(move);
    prefetches = large && move.kind != MoveKind::transposed;
    const bool in_one_pass =
        move.mode == MoveMode::copy || (move.mode == MoveMode::swap && kernels.swap != nullptr);
    method = streaming ? Method::streamed : in_one_pass ? Method::direct : Method::staged;
    const std::int64_t bytes = prefetches    ? prefetched_block_bytes
                               : in_one_pass ? direct_block_bytes
                                             : stage_bytes;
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
    if (transposed) {
      cells =
          std::min(cells, std::max(transposed_side, most / std::max(down.extent, transposed_side)));
    }
    // A streamed block is one stretch of the output.
    const bool one_row = streaming && down.out != along.extent * along.out;
    rows = down.extent * cells <= most + slack ? down.extent : most / cells;
    if (one_row || rows == 0) rows = 1;
    steps = {{down.out, along.out}, {down.in, along.in}};
    to_stage = {{cells * move.cell, move.cell}, steps.from};
    blocks[blocks.size() - 2] = in_chunks(down, rows);
    blocks.back() = in_chunks(along, cells);
  }

  const Move& move;
  MoveKernels kernels;
  Cell cell;
  Method method;
  bool prefetches;
  Axes blocks;
  Axis down;
  Axis along;
  std::int64_t rows;
  std::int64_t cells;
  Steps steps;
  Steps to_stage;  ///< The same, but to rows that are dense and follow each other.
};

struct Block {
  Corner corner;
  Extent extent;
};

/// Walks some consecutive blocks of a grid.
class Cursor {
 public:
  Cursor(const Grid& grid, Corner start, std::int64_t first, std::int64_t last)
      : grid_(grid), start_(start), at_(grid.blocks, first), left_(last - first) {}

  bool done() const { return left_ == 0; }

  /// It writes the block where it is to stay: see MoveKernel on the cost of a copy.
  void take(Block& block) {
    const int last = grid_.blocks.size() - 1;
    block.corner.to = start_.to + at_.out();
    block.corner.from = start_.from + at_.in();
    block.extent.rows = std::min(grid_.rows, grid_.down.extent - at_.index(last - 1) * grid_.rows);
    block.extent.cells = std::min(grid_.cells, grid_.along.extent - at_.index(last) * grid_.cells);
    at_.advance();
    --left_;
  }

 private:
  const Grid& grid_;
  Corner start_;
  Odometer at_;
  std::int64_t left_;
};

void unstage(const Grid& grid, const Block& block, const std::byte* stage) {
  const Step to = grid.steps.to;
  const std::int64_t cell = grid.cell.size;
  const bool dense = to.along == cell;
  const std::int64_t run = dense ? block.extent.cells * cell : cell;
  for (std::int64_t r = 0; r < block.extent.rows; ++r, stage += grid.to_stage.to.down) {
    for (std::int64_t c = 0; c < (dense ? 1 : block.extent.cells); ++c) {
      std::memcpy(block.corner.to + r * to.down + c * to.along, stage + c * cell,
                  static_cast<std::size_t>(run));
    }
  }
}

void run_staged(const Grid& grid, const Block& block) {
  alignas(cache_line) std::array<std::byte, stage_bytes> stage;
  grid.kernels.copy({stage.data(), block.corner.from}, block.extent, grid.to_stage, grid.cell);
  if (grid.move.mode == MoveMode::swap) {
    // A flip is its own inverse, so one kernel goes both ways. It writes forwards along a row.
    Corner corner{block.corner.from, block.corner.to};
    Steps back{grid.steps.from, grid.steps.to};
    if (back.to.along < 0) {
      corner.to += (block.extent.cells - 1) * back.to.along;
      corner.from += (block.extent.cells - 1) * back.from.along;
      back.to.along = -back.to.along;
      back.from.along = -back.from.along;
    }
    grid.kernels.copy(corner, block.extent, back, grid.cell);
  }
  unstage(grid, block, stage.data());
}

void run_in_cache(const Grid& grid, const Block& block) {
  if (grid.method == Method::staged) return run_staged(grid, block);
  (grid.move.mode == MoveMode::swap ? grid.kernels.swap : grid.kernels.copy)(
      block.corner, block.extent, grid.steps, grid.cell);
}

void prefetch_side(const Grid& grid, const std::byte* from, Step step, Extent extent) {
  if (std::abs(step.along) > cache_line) return;
  const std::int64_t last_cell = (extent.cells - 1) * step.along;
  const std::int64_t low = std::min<std::int64_t>(last_cell, 0);
  const std::int64_t high = std::max<std::int64_t>(last_cell, 0) + grid.cell.size;
  if (extent.rows > 1 && std::abs(step.down) <= high - low + cache_line) {
    const std::int64_t last_row = (extent.rows - 1) * step.down;
    prefetch_towards(step.down, from, low + std::min<std::int64_t>(last_row, 0),
                     high + std::max<std::int64_t>(last_row, 0));
  } else {
    for (std::int64_t r = 0; r < extent.rows; ++r)
      prefetch_towards(step.along, from + r * step.down, low, high);
  }
}

/// Some consecutive blocks of a large move, each of which is prefetched.
class Stream {
 public:
  Stream(const Grid& grid, const Cursor& cursor)
      : grid_(grid), cursor_(cursor), writer_(grid.kernels) {}

  /// Writes one block and asks for another. False once there is nothing left to do.
  bool advance() {
    Block& slot = ahead_[turn_++ % blocks_ahead];
    if (const Extent extent = slot.extent; extent.rows != 0) {
      if (grid_.method == Method::streamed) {
        grid_.kernels.copy({writer_.reserve(slot.corner.to), slot.corner.from}, extent,
                           grid_.to_stage, grid_.cell);
        writer_.commit(extent.rows * extent.cells * grid_.cell.size);
      } else {
        run_in_cache(grid_, slot);
      }
      --waiting_;
    }
    if (cursor_.done()) {
      slot.extent.rows = 0;
      return waiting_ != 0;
    }
    cursor_.take(slot);
    prefetch_side(grid_, slot.corner.from, grid_.steps.from, slot.extent);
    if (grid_.method != Method::streamed && grid_.move.mode != MoveMode::rewrite)
      prefetch_side(grid_, slot.corner.to, grid_.steps.to, slot.extent);
    ++waiting_;
    return true;
  }

 private:
  const Grid& grid_;
  Cursor cursor_;
  LineWriter writer_;
  std::array<Block, blocks_ahead> ahead_{};
  std::size_t turn_ = 0;
  int waiting_ = 0;
};

template <std::size_t... Numbers>
void run_streams(const Grid& grid, Corner start, std::int64_t first, std::int64_t count,
                 std::index_sequence<Numbers...> /*numbers*/) {
  std::array all{Stream(grid, {grid, start, first + share_start(count, streams, Numbers),
                               first + share_start(count, streams, Numbers + 1)})...};
  for (bool busy = true; busy;) {
    busy = false;
    for (Stream& stream : all) busy = stream.advance() || busy;
  }
}

void run_blocks(const Grid& grid, Corner start, std::int64_t first, std::int64_t last) {
  if (grid.prefetches) {
    run_streams(grid, start, first, last - first, std::make_index_sequence<streams>());
    hwy::FlushStream();
    return;
  }
  for (Cursor cursor(grid, start, first, last); !cursor.done();) {
    Block block;
    cursor.take(block);
    run_in_cache(grid, block);
  }
}

}  // namespace

bool can_stream(const Move& move) {
  constexpr std::int64_t long_stretch = 8 * cache_line;
  if (move.mode != MoveMode::copy || move.kind == MoveKind::transposed) return false;
  std::int64_t stretch = move.cell;
  for (int d = move.axes.size() - 1; d >= 0 && move.axes[d].out == stretch; --d) {
    stretch *= move.axes[d].extent;
  }
  return stretch >= long_stretch;
}

void run_move(const Move& move, std::byte* destination, std::byte* source, const Team& team,
              bool large) {
  const Grid grid(move, large);
  const std::int64_t blocks = volume(grid.blocks);
  const std::int64_t jobs = std::min(blocks, team.jobs_wanted());
  JobQueue queue(jobs);
  team.run([&](int member) {
    team.take_jobs(queue, member, [&](std::int64_t job) {
      run_blocks(grid, {destination + move.out_offset, source + move.in_offset},
                 share_start(blocks, jobs, job), share_start(blocks, jobs, job + 1));
    });
  });
}

}  // namespace flipfold::detail::cpu
