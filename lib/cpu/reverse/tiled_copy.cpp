// Rows and cells are the destination's. A tile is read in blocks. While one block is transposed, a
// later one is prefetched and a share of the previous tile is written, so memory is never idle.
#include "cpu/reverse/tiled_copy.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "cpu/reverse/prefetch_block.hpp"
#include "cpu/runtime/host_memory.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A tile's rows are this long in the source and in the destination, where the array allows.
/// Scattered writes cost more than scattered reads, which are prefetched.
constexpr std::int64_t read_stretch = 256;
constexpr std::int64_t write_stretch = 1024;
/// A shorter stretch is mostly partial lines.
constexpr std::int64_t least_write_stretch = 128;
/// A tile that is narrow one way is made longer the other way, to reach this.
constexpr std::int64_t least_tile_bytes = 8192;
/// A block is prefetched all at once. A run of pixels with a few channels can be smaller, and
/// then stalls the core less.
constexpr std::int64_t block_bytes = 4096;
constexpr std::int64_t run_block_bytes = 1024;
constexpr std::int64_t most_channels = 4;
constexpr std::int64_t bytes_ahead = 16 << 10;

bool rows_adjoin(const Move& move) {
  return move.axes[move.axes.size() - 2].destination == move.row().extent * move.cell;
}

/// A count of cells, rounded up to whole vectors of any target, and no more than `most`.
std::int64_t in_vectors(std::int64_t count, std::int64_t cell, std::int64_t most) {
  const std::int64_t unit = cache_line / std::bit_ceil(static_cast<unsigned>(cell));
  return std::min(ceil_div(std::max<std::int64_t>(count, 1), unit) * unit, most);
}

struct TileSchedule {
  explicit TileSchedule(const Move& move)
      : kernels(find_move_kernels(move)),
        cell(move),
        down(move.axes[move.axes.size() - 2]),
        along(move.row()),
        axes(move.axes) {
    const std::int64_t size = move.cell;
    is_one_stretch = rows_adjoin(move) && along.extent * size <= write_stretch;
    tile.rows = in_vectors(read_stretch / size, size, down.extent);
    tile.cells = in_vectors(std::max(write_stretch, least_tile_bytes / tile.rows) / size, size,
                            along.extent);
    if (is_one_stretch) tile.cells = along.extent;
    tile.rows =
        in_vectors(std::max(tile.rows, least_tile_bytes / (tile.cells * size)), size, down.extent);
    const bool reads_runs =
        down.extent <= most_channels && std::abs(along.source) == down.extent * size;
    const std::int64_t bytes = reads_runs ? run_block_bytes : block_bytes;
    block.cells = in_vectors(bytes / (tile.rows * size), size, tile.cells);
    block.rows = in_vectors(bytes / (block.cells * size), size, tile.rows);
    blocks_ahead = bytes_ahead / bytes;

    // An odd number of lines spreads the rows over the cache's sets.
    pitch = is_one_stretch ? tile.cells * size
                           : ((ceil_div(tile.cells * size, cache_line) + 1) | 1) * cache_line;
    to_stage = {{pitch, size}, {down.source, along.source}};

    const int last = axes.size() - 1;
    axes[last - 1] = in_chunks(down, tile.rows);
    axes[last] = in_chunks(along, tile.cells);
  }

  /// Each stretch in a stage has a line before it, for the end of the stretch that it continues.
  std::int64_t stage_bytes() const {
    return (ceil_div(tile.rows * pitch, cache_line) + 1) * cache_line;
  }

  MoveKernels kernels;
  Cell cell;
  MoveAxis down;
  MoveAxis along;
  MoveAxes axes;        ///< The move's, with the last two in tiles.
  bool is_one_stretch;  ///< A tile has whole rows that adjoin. Otherwise each row is a stretch.
  Extent tile{};
  Extent block{};
  std::int64_t blocks_ahead;
  std::int64_t pitch;  ///< From row to row in a stage.
  Steps to_stage{};
};

/// Walks the blocks of some consecutive tiles. Within a tile it follows the source.
class BlockCursor {
 public:
  BlockCursor(const TileSchedule& schedule, Corner start, std::int64_t first, std::int64_t last)
      : schedule_(schedule), start_(start), at_(schedule.axes, first), tiles_left_(last - first) {
    enter_tile();
  }

  bool done() const { return tiles_left_ == 0; }
  Extent tile() const { return tile_; }
  std::byte* tile_destination() const { return start_.to + at_->destination; }

  std::byte* source() const {
    return start_.from + at_->source + row_ * schedule_.down.source +
           cell_ * schedule_.along.source;
  }
  std::int64_t offset_in_stage() const {
    return row_ * schedule_.pitch + cell_ * schedule_.cell.size;
  }
  Extent block() const {
    return {std::min(schedule_.block.rows, tile_.rows - row_),
            std::min(schedule_.block.cells, tile_.cells - cell_)};
  }

  /// False if that was the last block of its tile.
  bool advance() {
    row_ += schedule_.block.rows;
    if (row_ < tile_.rows) return true;
    row_ = 0;
    cell_ += schedule_.block.cells;
    if (cell_ < tile_.cells) return true;
    cell_ = 0;
    --tiles_left_;
    at_.advance();
    enter_tile();
    return false;
  }

 private:
  void enter_tile() {
    const auto [rows, cells] = schedule_.tile;
    const int last = schedule_.axes.size() - 1;
    tile_ = {std::min(rows, schedule_.down.extent - at_.index(last - 1) * rows),
             std::min(cells, schedule_.along.extent - at_.index(last) * cells)};
  }

  const TileSchedule& schedule_;
  Corner start_;
  Odometer<MoveAxis> at_;
  std::int64_t tiles_left_;
  Extent tile_{};
  std::int64_t row_ = 0;
  std::int64_t cell_ = 0;
};

/// A tile in its stage, as equal stretches of the destination.
struct StagedTile {
  std::byte* stage = nullptr;
  std::byte* destination = nullptr;
  std::int64_t stretches = 0;
  std::int64_t bytes = 0;
  bool continues = false;  ///< Its stretches follow those of the tile before, in the destination.
};

/// Streams the whole lines of one stretch. A partial line at its end is left in the stage of the
/// next tile, if that continues it. Otherwise it is written in the ordinary way.
void stream_stretch(const TileSchedule& schedule, const StagedTile& tile, std::int64_t number,
                    const StagedTile& next) {
  std::byte* const to = tile.destination + number * schedule.down.destination;
  const std::byte* const from = tile.stage + number * schedule.pitch;
  std::int64_t at = -(reinterpret_cast<std::intptr_t>(to) & (cache_line - 1));
  if (at != 0 && !tile.continues) {
    at = std::min(at + cache_line, tile.bytes);
    std::memcpy(to, from, static_cast<std::size_t>(at));
  }
  const std::int64_t whole = (tile.bytes - at) & -cache_line;
  schedule.kernels.stream_lines(to + at, from + at, whole);
  at += whole;
  if (at == tile.bytes) return;
  if (next.continues) {
    std::memcpy(next.stage + number * schedule.pitch - cache_line, from + tile.bytes - cache_line,
                cache_line);
  } else {
    std::memcpy(to + at, from + at, static_cast<std::size_t>(tile.bytes - at));
  }
}

void copy_tiles(const TileSchedule& schedule, BlockCursor cursor, std::byte* stages) {
  BlockCursor ahead = cursor;
  const auto prefetch_next = [&] {
    if (ahead.done()) return;
    prefetch_block(ahead.source(), schedule.to_stage.from, ahead.block(), schedule.cell.size);
    ahead.advance();
  };
  for (std::int64_t i = 0; i < schedule.blocks_ahead; ++i) prefetch_next();

  const std::int64_t blocks = ceil_div(schedule.tile.rows, schedule.block.rows) *
                              ceil_div(schedule.tile.cells, schedule.block.cells);
  StagedTile previous;
  for (int side = 0; !cursor.done(); side ^= 1) {
    const auto [rows, cells] = cursor.tile();
    const std::int64_t stretches = schedule.is_one_stretch ? 1 : rows;
    StagedTile tile{stages + side * schedule.stage_bytes() + cache_line, cursor.tile_destination(),
                    stretches, rows / stretches * cells * schedule.cell.size};
    tile.continues = previous.stretches == stretches && previous.bytes >= cache_line &&
                     previous.destination + previous.bytes == tile.destination;

    const std::int64_t share = ceil_div(previous.stretches, blocks);
    std::int64_t written = 0;
    for (bool more = true; more;) {
      prefetch_next();
      schedule.kernels.copy({tile.stage + cursor.offset_in_stage(), cursor.source()},
                            cursor.block(), schedule.to_stage, schedule.cell);
      more = cursor.advance();
      const std::int64_t due = std::min(more ? written + share : INT64_MAX, previous.stretches);
      for (; written < due; ++written) stream_stretch(schedule, previous, written, tile);
    }
    previous = tile;
  }
  for (std::int64_t s = 0; s < previous.stretches; ++s) stream_stretch(schedule, previous, s, {});
  hwy::FlushStream();
}

}  // namespace

bool suits_tiled_copy(const Move& move) {
  if (move.kind != MoveKind::transposed || move.mode != MoveMode::copy ||
      move.row().destination != move.cell)
    return false;
  const std::int64_t rows = rows_adjoin(move) ? move.axes[move.axes.size() - 2].extent : 1;
  return rows * move.row().extent * move.cell >= least_write_stretch;
}

void run_tiled_copy(const Move& move, Corner start, const Team& team) {
  const TileSchedule schedule(move);
  const std::int64_t member_bytes = 2 * schedule.stage_bytes();
  const Scratch scratch(team.size() * member_bytes);
  team.share(volume(schedule.axes), [&](int member, std::int64_t first, std::int64_t last) {
    copy_tiles(schedule, {schedule, start, first, last}, scratch.data() + member * member_bytes);
  });
}

std::string explain_tiled_copy(const Move& move) {
  const TileSchedule schedule(move);
  return concat("streaming stores; tiles=", volume(schedule.axes), " of ", schedule.tile.rows, "x",
                schedule.tile.cells, " cells, prefetched");
}

}  // namespace flipfold::detail::cpu
