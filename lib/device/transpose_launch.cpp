// The geometry of kernels/transpose.cl.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "device/launch.hpp"
#include "device/macros.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// Of a square that is transposed in registers.
constexpr int side = 16;
/// A tile is about this long in the source and in the destination, where the array allows.
constexpr int read_stretch = 128;
constexpr int write_stretch = 512;
/// A tile that is narrow one way is this large.
constexpr int narrow_tile_bytes = 16 << 10;
constexpr int tiles_per_thread = 16;
/// How far a tile prefetches: in cells, or in bytes where it reads long runs.
constexpr std::int64_t cells_ahead = 32;
constexpr std::int64_t run_bytes_ahead = 4096;

void choose_tile(TransposeVariant& tile, const MoveAxis& down, const MoveAxis& along) {
  const auto cells_in = [&](std::int64_t bytes) {
    return static_cast<int>(std::max<std::uint64_t>(
        side, std::bit_ceil(static_cast<std::uint64_t>(bytes / tile.cell))));
  };
  tile.rows = cells_in(along.extent < side ? narrow_tile_bytes / along.extent : read_stretch);
  tile.cells = cells_in(down.extent < side ? narrow_tile_bytes / down.extent : write_stretch);
  if (down.extent < side) tile.rows = static_cast<int>(down.extent);
  if (along.extent < side) tile.cells = static_cast<int>(along.extent);
  tile.interleaved = down.extent < side && along.source == down.extent * tile.cell;
  if (along.extent <= tile.cells && std::abs(down.destination) == along.extent * tile.cell)
    tile.adjoining = down.destination < 0 ? -1 : 1;
}

}  // namespace

std::optional<Launch> transpose_launch(const Move& move, const Operands& operands,
                                       const Traits& traits) {
  if (move.kind != MoveKind::transposed || move.mode != MoveMode::copy || move.shuffled ||
      move.bytes() < traits.defaults.transposed_bytes || block_for(traits, operands.knobs) != 1)
    return std::nullopt;
  MoveAxes axes = move.axes;
  const MoveAxis along = axes.back();
  axes.pop_back();
  MoveAxis down = axes.back();
  if (along.destination != move.cell || std::abs(down.source) != move.cell ||
      std::max(down.extent, along.extent) < side)
    return std::nullopt;

  std::int64_t source_offset = operands.source.offset + move.source_offset;
  std::int64_t destination_offset = operands.destination.offset + move.destination_offset;
  if (down.source < 0) {
    source_offset += (down.extent - 1) * down.source;
    destination_offset += (down.extent - 1) * down.destination;
    down = scaled(down, down.extent, -1);
  }

  TransposeVariant variant{.config = {},
                           .rank = axes.size(),
                           .cell = static_cast<int>(move.cell),
                           .streaming = move.bytes() >= traits.defaults.streaming_bytes};
  choose_tile(variant, down, along);
  LaunchConfig& config = variant.config;
  choose_items(config, tiles_per_thread, move.cell, operands.knobs, traits);
  config.wide_index =
      std::max({reach(move.axes, &MoveAxis::source), reach(move.axes, &MoveAxis::destination),
                volume(move.axes)}) >= traits.narrow_index_limit;
  axes.back() = in_chunks(down, variant.rows);

  // Where a strip is one tile, the next strip is what lies ahead.
  const std::int64_t tiles_in_strip = ceil_div(along.extent, variant.cells);
  const MoveAxis& next_strip =
      axes.size() > 1 && axes.back().extent == 1 ? axes[axes.size() - 2] : axes.back();
  const std::int64_t ahead = variant.interleaved || along.extent < side ? run_bytes_ahead
                             : tiles_in_strip == 1                      ? next_strip.source
                                                   : cells_ahead * along.source;
  const std::int64_t items = volume(axes) * tiles_in_strip;
  const std::int64_t groups = ceil_div(items, config.items);

  Arguments arguments(config.wide_index);
  arguments.add_i64("destination_offset", destination_offset);
  arguments.add_i64("source_offset", source_offset);
  arguments.add_i64("source_ahead", ahead);
  arguments.add_index("groups", groups);
  arguments.add_index("items", items);
  arguments.add_index("rows", down.extent);
  arguments.add_index("cells", along.extent);
  arguments.add_index("source_step", along.source);           // From cell to cell.
  arguments.add_index("destination_step", down.destination);  // From row to row.
  arguments.add_divisor("tiles_in_strip", tiles_in_strip);
  arguments.add_axes("MoveAxis", "axes", axes,  // The last steps from strip to strip.
                     {{"source", &MoveAxis::source}, {"destination", &MoveAxis::destination}});
  return make_launch(variant, groups, arguments, traits);
}

std::string describe(Macros& out, const TransposeVariant& transpose) {
  out.define("SIDE", side);
  out.define("CELL_BYTES", transpose.cell);
  out.define("Lane", unsigned_name(static_cast<int>(
                         std::bit_ceil(static_cast<unsigned>(std::min(transpose.cell, 8))))));
  out.define("ROWS", transpose.rows);
  out.define("CELLS", transpose.cells);
  out.define("IN_SQUARES",
             transpose.cell <= 8 && std::min(transpose.rows, transpose.cells) >= side);
  out.define("INTERLEAVED", transpose.interleaved);
  out.define("ADJOINING", "(", transpose.adjoining, ")");
  out.define("STREAMING", transpose.streaming);
  return std::string(kernel_text::transpose_cl);
}

}  // namespace flipfold::detail::device
