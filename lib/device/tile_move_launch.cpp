// The geometry of kernels/tile_move.cl.
#include "device/tile.hpp"

namespace flipfold::detail::device {

std::optional<Launch> tile_move_launch(const Words& words, const Knobs& knobs,
                                       const Traits& traits) {
  const int rank = words.axes.size();
  const auto shaping = tile_shaping(volume(words.axes) * words.size, 0, knobs, traits);
  if (!shaping || rank == 0 || rank > max_tile_rank) return std::nullopt;
  TileAxes axes;
  for (const Axis& axis : words.axes) {
    if (axis.in == 0) return std::nullopt;
    axes.push_back({axis.extent, axis.in, axis.out, 0});
  }

  Tile tile(axes, rank, words.in_offset, words.size, *shaping);
  const AxisOrder in_order = tile.sorted(0, rank, &TileAxis::in);
  const AxisOrder out_order = tile.sorted(0, rank, &TileAxis::out);
  tile.read_in(out_order);
  if (in_order != out_order) tile.grow_for_transpose(words.size);
  tile.grow(in_order);
  tile.balance();
  if (!tile.is_usable() || tile.volume(0, rank) == 1) return std::nullopt;

  TileMoveVariant variant{.shaping = *shaping, .tile = tile.shape(), .word = words.size};
  variant.output_order = tile.spanned(out_order);
  const Stretches stretches = tile.cut(variant.output_order, shaping->block);
  variant.stretch_axis = stretches.axis;
  variant.stretches = stretches.count;
  variant.shaping.wide_index = tile.reach() >= traits.narrow_index_limit;

  const std::int64_t groups = tile.count(0, rank);
  Arguments arguments(variant.shaping.wide_index);
  arguments.add_64_bits(static_cast<std::uint64_t>(words.out_offset));
  arguments.add_index(groups);
  arguments.add_index(stretches.starts);
  tile.add_to(arguments);
  variant.shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  return Launch{variant, groups, grid_for(groups, traits), arguments};
}

}  // namespace flipfold::detail::device
