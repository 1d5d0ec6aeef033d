// Cuts a move into blocks and shares them among threads.
#include "cpu/reverse/run_move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "cpu/reverse/line_writer.hpp"
#include "cpu/reverse/move_kernels.hpp"
#include "cpu/reverse/prefetch_block.hpp"
#include "cpu/reverse/tiled_copy.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A block that is written directly is only as small as sharing the work needs it to be.
constexpr std::int64_t direct_block_bytes = std::int64_t{32} << 10;
/// A block that waits on the stack while its place is overwritten.
constexpr std::int64_t stage_bytes = 2048;
/// The blocks of a large move are small, so that the loads of one overlap the stores of the last.
constexpr std::int64_t prefetched_block_bytes = 1024;
/// A thread takes this many stretches in turn, and asks for each one's input some blocks ahead.
constexpr int streams = 2;
constexpr int blocks_ahead = 8;
/// A transposed block that waits on the stack is this long, so that it has whole lines both ways.
constexpr std::int64_t transposed_side = 64;
/// Any other is as few rows as make whole lines of the input, or else this many bytes. Its stores
/// then follow the output's rows, which is twice as fast where the strides are powers of two.
constexpr std::int64_t transposed_block_bytes = 4096;

enum class Method : std::uint8_t { direct, streamed, staged };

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

/// A move's schedule: a grid of blocks, and how each is written.
struct MoveSchedule {
  MoveSchedule(const Move& planned, bool large)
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

  const Move& move;
  MoveKernels kernels;
  Cell cell;
  Method method;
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

std::int64_t offset_in_line(const std::byte* at) {
  return reinterpret_cast<std::intptr_t>(at) & (cache_line - 1);
}

/// For the cells of a kernel that streams, whose size is a power of two.
std::int64_t in_cells(std::int64_t bytes, const Cell& cell) {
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

void unstage(const MoveSchedule& schedule, const Block& block, const std::byte* stage) {
  const Step to = schedule.steps.to;
  const std::int64_t cell = schedule.cell.size;
  const bool dense = to.along == cell;
  const std::int64_t run = dense ? block.extent.cells * cell : cell;
  for (std::int64_t r = 0; r < block.extent.rows; ++r, stage += schedule.to_stage.to.down) {
    for (std::int64_t c = 0; c < (dense ? 1 : block.extent.cells); ++c) {
      std::memcpy(block.corner.to + r * to.down + c * to.along, stage + c * cell,
                  static_cast<std::size_t>(run));
    }
  }
}

void run_staged(const MoveSchedule& schedule, const Block& block) {
  alignas(cache_line) std::array<std::byte, stage_bytes> stage;
  schedule.kernels.copy({stage.data(), block.corner.from}, block.extent, schedule.to_stage,
                        schedule.cell);
  if (schedule.move.mode == MoveMode::swap) {
    // A flip is its own inverse, so one kernel goes both ways. It writes forwards along a row.
    Corner corner{block.corner.from, block.corner.to};
    Steps back{schedule.steps.from, schedule.steps.to};
    if (back.to.along < 0) {
      corner.to += (block.extent.cells - 1) * back.to.along;
      corner.from += (block.extent.cells - 1) * back.from.along;
      back.to.along = -back.to.along;
      back.from.along = -back.from.along;
    }
    schedule.kernels.copy(corner, block.extent, back, schedule.cell);
  }
  unstage(schedule, block, stage.data());
}

void run_in_cache(const MoveSchedule& schedule, const Block& block) {
  if (schedule.method == Method::staged) return run_staged(schedule, block);
  (schedule.move.mode == MoveMode::swap ? schedule.kernels.swap : schedule.kernels.copy)(
      block.corner, block.extent, schedule.steps, schedule.cell);
}

/// Some consecutive blocks of a large move, each of which is prefetched.
class Stream {
 public:
  Stream(const MoveSchedule& schedule, const Cursor& cursor)
      : schedule_(schedule), cursor_(cursor), writer_(schedule.kernels) {}

  /// Writes one block and asks for another. False once there is nothing left to do.
  bool advance() {
    Block& slot = ahead_[turn_++ % blocks_ahead];
    if (slot.extent.rows != 0) {
      if (schedule_.method == Method::streamed) {
        stream(slot);
      } else {
        run_in_cache(schedule_, slot);
      }
      --waiting_;
    }
    if (cursor_.done()) {
      slot.extent.rows = 0;
      return waiting_ != 0;
    }
    cursor_.take(slot);
    prefetch_block(slot.corner.from, schedule_.steps.from, slot.extent, schedule_.cell.size);
    if (schedule_.method != Method::streamed && schedule_.move.mode != MoveMode::rewrite)
      prefetch_block(slot.corner.to, schedule_.steps.to, slot.extent, schedule_.cell.size);
    ++waiting_;
    return true;
  }

 private:
  void stream_through_stage(Corner corner, Extent extent) {
    if (extent.cells == 0) return;
    schedule_.kernels.copy({writer_.reserve(corner.to), corner.from}, extent, schedule_.to_stage,
                           schedule_.cell);
    writer_.commit(extent.rows * extent.cells * schedule_.cell.size);
  }

  /// Whole lines go straight from registers where they can, which is a tenth faster.
  void stream(const Block& block) {
    const Cell& cell = schedule_.cell;
    const auto [rows, cells] = block.extent;
    const std::int64_t head = -offset_in_line(block.corner.to) & (cache_line - 1);
    const std::int64_t lines = (cells * cell.size - head) & -cache_line;
    if (schedule_.kernels.stream == nullptr || lines <= 0 || (head & (cell.size - 1)) != 0 ||
        (rows > 1 && lines != cells * cell.size))
      return stream_through_stage(block.corner, block.extent);
    const auto corner_at = [&](std::int64_t byte) {
      return Corner{block.corner.to + byte,
                    block.corner.from + (schedule_.along.source < 0 ? -byte : byte)};
    };
    stream_through_stage(block.corner, {1, in_cells(head, cell)});
    schedule_.kernels.stream(corner_at(head), {rows, in_cells(lines, cell)}, schedule_.steps, cell);
    stream_through_stage(corner_at(head + lines), {1, cells - in_cells(head + lines, cell)});
  }

  const MoveSchedule& schedule_;
  Cursor cursor_;
  LineWriter writer_;
  std::array<Block, blocks_ahead> ahead_{};
  std::size_t turn_ = 0;
  int waiting_ = 0;
};

template <std::size_t... Numbers>
void run_streams(const MoveSchedule& schedule, Corner start, std::int64_t first, std::int64_t count,
                 std::index_sequence<Numbers...> /*numbers*/) {
  std::array all{Stream(schedule, {schedule, start, first + share_start(count, streams, Numbers),
                                   first + share_start(count, streams, Numbers + 1)})...};
  for (bool busy = true; busy;) {
    busy = false;
    for (Stream& stream : all) busy = stream.advance() || busy;
  }
}

void run_blocks(const MoveSchedule& schedule, Corner start, std::int64_t first, std::int64_t last) {
  if (schedule.prefetches) {
    run_streams(schedule, start, first, last - first, std::make_index_sequence<streams>());
    hwy::FlushStream();
    return;
  }
  for (Cursor cursor(schedule, start, first, last); !cursor.done();) {
    Block block;
    cursor.take(block);
    run_in_cache(schedule, block);
  }
}

}  // namespace

void run_move(const Move& move, std::byte* destination, std::byte* source, const Team& team,
              bool large) {
  const Corner start{destination + move.destination_offset, source + move.source_offset};
  if (large && suits_tiled_copy(move)) return run_tiled_copy(move, start, team);
  const MoveSchedule schedule(move, large);
  team.share(volume(schedule.blocks), [&](int /*member*/, std::int64_t first, std::int64_t last) {
    run_blocks(schedule, start, first, last);
  });
}

std::string explain_schedule(const Move& move, bool large) {
  constexpr std::array method_names{"direct stores", "streaming stores", "staged stores"};
  if (large && suits_tiled_copy(move)) return explain_tiled_copy(move);
  const MoveSchedule schedule(move, large);
  return concat(method_names[static_cast<std::size_t>(schedule.method)],
                "; blocks=", volume(schedule.blocks), " of ", schedule.rows, "x", schedule.cells,
                " cells", schedule.prefetches ? ", prefetched" : "");
}

}  // namespace flipfold::detail::cpu
