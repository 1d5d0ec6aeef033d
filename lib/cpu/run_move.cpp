// Cuts a move into blocks and shares them among threads.
#include "cpu/run_move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/line_writer.hpp"
#include "cpu/move_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A block that is written directly is only as small as sharing the work needs it to be.
constexpr std::int64_t direct_block_bytes = std::int64_t{32} << 10;
/// A block that waits on the stack while its place is overwritten.
constexpr std::int64_t stage_bytes = 2048;
/// Streamed blocks are small, so that the loads of one overlap the stores of the last.
constexpr std::int64_t streamed_block_bytes = 1024;
/// The side of a transposed block: whole cache lines both ways, even for bytes.
constexpr std::int64_t transposed_side = 64;

enum class Method : std::uint8_t { direct, streamed, staged };

/// A move as a grid of blocks.
struct Grid {
  Grid(const Move& planned, bool streaming)
      : move(planned), kernels(find_move_kernels(move)), cell(move), blocks(move.axes) {
    const bool in_one_pass =
        move.mode == MoveMode::copy || (move.mode == MoveMode::swap && kernels.swap != nullptr);
    method = streaming ? Method::streamed : in_one_pass ? Method::direct : Method::staged;
    const std::int64_t bytes = streaming
                                   ? (zigzags(move) ? LineWriter::max_bytes : streamed_block_bytes)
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
    cells = std::min(along.extent, most);
    if (transposed) {
      cells =
          std::min(cells, std::max(transposed_side, most / std::max(down.extent, transposed_side)));
    }
    // A streamed block is one stretch of the output.
    const bool one_row = streaming && down.out != along.extent * along.out;
    rows = one_row ? 1 : std::min(down.extent, most / cells);
    blocks[blocks.size() - 2] = in_chunks(down, rows);
    blocks.back() = in_chunks(along, cells);
  }

  const Move& move;
  MoveKernels kernels;
  Cell cell;
  Method method;
  Axes blocks;
  Axis down;
  Axis along;
  std::int64_t rows;
  std::int64_t cells;
};

/// Walks some consecutive blocks of a grid.
class Cursor {
 public:
  Cursor(const Grid& grid, std::byte* to, std::byte* from, std::int64_t first, std::int64_t last)
      : grid_(grid), to_(to), from_(from), at_(grid.blocks, first), left_(last - first) {}

  bool done() const { return left_ == 0; }

  Block take() {
    const int last = grid_.blocks.size() - 1;
    const Block block{{to_ + at_.out(), grid_.down.out, grid_.along.out},
                      {from_ + at_.in(), grid_.down.in, grid_.along.in},
                      std::min(grid_.rows, grid_.down.extent - at_.index(last - 1) * grid_.rows),
                      std::min(grid_.cells, grid_.along.extent - at_.index(last) * grid_.cells)};
    at_.advance();
    --left_;
    return block;
  }

 private:
  const Grid& grid_;
  std::byte* to_;
  std::byte* from_;
  Odometer at_;
  std::int64_t left_;
};

void unstage(const Block& block, std::byte* stage, std::int64_t cell) {
  const std::int64_t row_bytes = block.cells * cell;
  const bool dense = block.to.along == cell;
  const std::int64_t run = dense ? row_bytes : cell;
  for (std::int64_t r = 0; r < block.rows; ++r) {
    std::byte* const row = block.to.first + r * block.to.down;
    for (std::int64_t c = 0; c < (dense ? 1 : block.cells); ++c, stage += run) {
      std::memcpy(row + c * block.to.along, stage, static_cast<std::size_t>(run));
    }
  }
}

void run_staged(const Grid& grid, const Block& block) {
  alignas(cache_line) std::array<std::byte, stage_bytes> stage;
  const std::int64_t cell = grid.cell.size;
  Block in = block;
  in.to = {stage.data(), block.cells * cell, cell};
  grid.kernels.copy(in, grid.cell);
  if (grid.move.mode ==
      MoveMode::swap) {  // A flip is its own inverse, so one kernel goes both ways.
    const Block back{block.from, block.to, block.rows, block.cells};
    grid.kernels.copy(back.to.along < 0 ? backwards(back) : back, grid.cell);
  }
  unstage(block, stage.data(), cell);
}

void run_streamed(const Grid& grid, Block block, LineWriter& writer) {
  const std::int64_t row_bytes = block.cells * grid.cell.size;
  block.to = {writer.reserve(block.to.first), row_bytes, grid.cell.size};
  grid.kernels.copy(block, grid.cell);
  writer.commit(block.rows * row_bytes);
}

void run_blocks(const Grid& grid, std::byte* to, std::byte* from, std::int64_t first,
                std::int64_t last) {
  if (grid.method != Method::streamed) {
    const MoveKernel direct =
        grid.move.mode == MoveMode::swap ? grid.kernels.swap : grid.kernels.copy;
    for (Cursor cursor(grid, to, from, first, last); !cursor.done();) {
      if (grid.method == Method::direct) {
        direct(cursor.take(), grid.cell);
      } else {
        run_staged(grid, cursor.take());
      }
    }
    return;
  }

  // Two halves in turn: memory serves two streams faster than one.
  const std::int64_t middle = first + ceil_div(last - first, 2);
  Cursor front(grid, to, from, first, middle);
  Cursor back(grid, to, from, middle, last);
  LineWriter front_writer(grid.kernels);
  LineWriter back_writer(grid.kernels);
  while (!front.done()) {
    run_streamed(grid, front.take(), front_writer);
    if (!back.done()) run_streamed(grid, back.take(), back_writer);
  }
  hwy::FlushStream();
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
              bool streaming) {
  const Grid grid(move, streaming);
  const std::int64_t blocks = volume(grid.blocks);
  const std::int64_t jobs = std::min(blocks, team.jobs_wanted());
  JobQueue queue(jobs);
  team.run([&](int /*member*/) {
    for (std::int64_t job = 0; queue.take(job);) {
      run_blocks(grid, destination + move.out_offset, source + move.in_offset,
                 share_start(blocks, jobs, job), share_start(blocks, jobs, job + 1));
    }
  });
}

}  // namespace flipfold::detail::cpu
