// The geometry of kernels/tile_move.cl.
#include "device/macros.hpp"
#include "device/tile.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {

std::optional<Launch> tile_move_launch(const Words& words, const Knobs& knobs,
                                       const Traits& traits) {
  const int rank = words.axes.size();
  const auto config = tile_config(volume(words.axes) * words.size, 0, knobs, traits);
  if (!config || rank == 0 || rank > max_tile_rank) return std::nullopt;
  TileAxes axes;
  for (const MoveAxis& axis : words.axes) {
    if (axis.source == 0) return std::nullopt;
    axes.push_back({axis.extent, axis.source, axis.destination, 0});
  }

  Tile tile(axes, rank, words.source_offset, words.size, *config);
  const AxisOrder in_order = tile.sorted(0, rank, &TileAxis::source);
  const AxisOrder out_order = tile.sorted(0, rank, &TileAxis::destination);
  tile.read_in(out_order);
  if (in_order != out_order) tile.grow_for_transpose(words.size);
  tile.grow(in_order);
  tile.balance();
  if (!tile.is_usable() || tile.volume(0, rank) == 1) return std::nullopt;

  TileMoveVariant variant{.config = *config, .tile = tile.shape(), .word = words.size};
  variant.output_order = tile.spanned(out_order);
  const Stretches stretches = tile.cut(variant.output_order, config->block);
  variant.stretch_axis = stretches.axis;
  variant.stretches = stretches.count;
  variant.config.wide_index = tile.reach() >= traits.narrow_index_limit;

  const std::int64_t groups = tile.count(0, rank);
  Arguments arguments(variant.config.wide_index);
  arguments.add_i64("destination_offset", words.destination_offset);
  arguments.add_index("groups", groups);
  arguments.add_index("starts", stretches.starts);
  tile.add_to(arguments);
  return make_launch(variant, groups, arguments, traits);
}

std::string describe(Macros& out, const TileMoveVariant& move) {
  out.define("Word", unsigned_name(move.word));
  out.define_order("OUTPUT_ORDER", move.output_order);
  out.define("STRETCH_AXIS", move.stretch_axis);
  out.define("STRETCHES", move.stretches);
  return concat(describe(out, move.tile), kernel_text::tile_move_cl);
}

}  // namespace flipfold::detail::device
