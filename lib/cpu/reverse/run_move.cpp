// Shares the blocks of a move among threads, and writes each.
#include "cpu/reverse/run_move.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cpu/reverse/line_writer.hpp"
#include "cpu/reverse/move_schedule.hpp"
#include "cpu/reverse/prefetch_block.hpp"
#include "cpu/reverse/tiled_copy.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A thread takes this many stretches in turn, and asks for each one's input some blocks ahead.
constexpr int streams = 2;
constexpr int blocks_ahead = 8;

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
  alignas(cache_line) std::array<std::byte, staged_block_bytes> stage;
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
  if (schedule.method == MoveMethod::staged) return run_staged(schedule, block);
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
      if (schedule_.method == MoveMethod::streamed) {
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
    if (schedule_.method != MoveMethod::streamed && schedule_.move.mode != MoveMode::rewrite)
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
