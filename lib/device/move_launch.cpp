// The geometry of kernels/move.cl.
#include <algorithm>
#include <cstdlib>

#include "device/launch.hpp"

namespace flipfold::detail::device {
namespace {

/// The widest word that a shuffled cell's order keeps in one piece.
int order_granularity(const Move& move) {
  std::int64_t bits = 0;
  for (int i = 0; move.shuffled && i < move.cell; ++i) {
    if (i == 0 || move.order[i] != move.order[i - 1] + 1) bits |= i | move.order[i];
  }
  bits |= 8;
  return static_cast<int>(bits & -bits);
}

/// A power of two of cells: as many as fit the wanted width, or more if that makes whole loads.
int cells_per_pack(std::int64_t cell, std::int64_t row_cells, int wanted_bytes) {
  int cells = 1;
  while (2 * cells <= row_cells && 2 * cells * cell <= max_shuffled_cell &&
         (2 * cells * cell <= wanted_bytes || cells * cell % 16 != 0)) {
    cells *= 2;
  }
  return cells;
}

Launch choose_launch(const Move& move, const Operands& operands, const Traits& traits) {
  const std::int64_t in_offset = operands.source.offset + move.in_offset;
  const std::int64_t out_offset = operands.destination.offset + move.out_offset;
  Axes axes = move.axes;
  Axis& row = axes.back();
  std::int64_t cell = move.cell;
  if (move.kind == MoveKind::runs) {  // Planned in bytes, but free to use any word that divides it.
    cell = row.extent;
    row = {1, 0, 0};
  }

  MoveVariant variant{.shaping = default_shaping(traits, operands.knobs), .rank = axes.size()};
  variant.word = std::min({order_granularity(move), common_alignment(in_offset | cell, axes, &Axis::in),
                           common_alignment(out_offset, axes, &Axis::out)});
  if (move.kind == MoveKind::runs) {
    row = {cell / variant.word, variant.word, variant.word};
    cell = variant.word;
  }
  variant.swap = move.mode == MoveMode::swap;
  variant.cell_words = static_cast<int>(cell / variant.word);
  for (int w = 0; w < variant.cell_words; ++w) {
    const int byte = w * variant.word;
    variant.order[w] = static_cast<std::uint8_t>((move.shuffled ? move.order[byte] : byte) / variant.word);
  }

  const std::int64_t row_cells = row.extent;
  const std::int64_t largest =
      std::max({reach(axes, &Axis::in), reach(axes, &Axis::out), volume(axes)});
  if (row.out == cell && std::abs(row.in) == cell) {
    variant.cells = cells_per_pack(cell, row_cells,
                                   pack_bytes(traits.defaults.move_pack_bytes, variant.shaping));
    variant.mirrored = row.in < 0 && variant.cells > 1;
  }
  row = in_chunks(row, variant.cells);

  const std::int64_t pack = variant.cells * cell;
  variant.in_alignment = variant.out_alignment = variant.word;
  if (traits.defaults.aligns_packs) {
    const std::int64_t first_pack = variant.mirrored ? in_offset + cell - pack : in_offset;
    variant.in_alignment = common_alignment(first_pack | pack, axes, &Axis::in);
    variant.out_alignment = common_alignment(out_offset | pack, axes, &Axis::out);
  }

  Shaping& shaping = variant.shaping;
  shaping.bands = bands_for(shaping, pack * shaping.items, traits);
  shaping.wide_index = largest >= traits.narrow_index_limit;
  Arguments arguments(shaping.wide_index);
  arguments.add_64_bits(static_cast<std::uint64_t>(out_offset));
  arguments.add_64_bits(static_cast<std::uint64_t>(in_offset));
  arguments.add_index(volume(axes));
  arguments.add_index(row_cells);
  arguments.add_axes(axes);
  shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  return {variant, ceil_div(volume(axes), std::int64_t{shaping.block} * shaping.items), arguments};
}

}  // namespace

std::vector<Launch> choose_launches(const ReversePlan& plan, const Operands& operands,
                                    const Traits& traits) {
  std::vector<Launch> launches;
  for (const Move& move : plan.moves) launches.push_back(choose_launch(move, operands, traits));
  return launches;
}

}  // namespace flipfold::detail::device
