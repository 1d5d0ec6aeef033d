// The geometry of kernels/tile_reduce.cl.
#include <algorithm>
#include <cstdlib>

#include "device/arrays.hpp"
#include "device/macros.hpp"
#include "device/partition.hpp"
#include "device/results.hpp"
#include "device/tile.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// A line of up to this many terms is unrolled, by a kernel for its length.
constexpr std::int64_t max_unrolled_line = 32;
/// What a thread takes of a part. Mesa's llvmpipe silently ends its loops after 65,535 turns.
constexpr std::int64_t max_thread_terms = 8192;

/// The kept axes, split wherever either the source or the destination needs it, and then the
/// reduced ones. Nothing if they are too many, or if one is broadcast.
std::optional<std::pair<TileAxes, int>> axes_of(const ReducePlan& plan) {
  TileAxes axes;
  bool fits = true;
  const auto add = [&](const TileAxis& axis) {
    if (axis.extent == 1) return;
    fits = fits && axis.source != 0 && axes.size() < max_tile_rank;
    if (fits) axes.push_back(axis);
  };
  const auto drop_inner = [](auto& rest, std::int64_t extent) {
    rest.back() = in_chunks(rest.back(), extent);
    if (rest.back().extent == 1) rest.pop_back();
  };
  ReduceAxes kept = plan.kept;
  ResultAxes result = plan.result;
  while (!kept.empty() && !result.empty()) {
    const std::int64_t extent = std::min(kept.back().extent, result.back().extent);
    add({extent, kept.back().source, result.back().destination, kept.back().output});
    drop_inner(kept, extent);
    drop_inner(result, extent);
  }
  std::reverse(axes.begin(), axes.end());
  const int kept_rank = axes.size();
  for (const ReduceAxis& axis : plan.reduced) add({axis.extent, axis.source, 0, axis.position});
  if (!fits || axes.size() == kept_rank) return std::nullopt;
  return std::pair(axes, kept_rank);
}

/// How a team takes the terms that an output has in a tile.
struct Lines {
  int axis;
  std::int64_t count;
  std::int64_t at_once;
  std::int64_t stripes;  ///< The members that share one.
  std::int64_t terms;    ///< That a member takes of one.
  bool unrolled;
  bool crowded;  ///< Neighbouring members read the same banks.

  std::int64_t each() const { return ceil_div(count, at_once); }
  /// About how many instructions a member runs, besides those that add its terms.
  std::int64_t overhead() const {
    return each() * ((unrolled ? 16 + terms : 48 + 2 * terms) + (crowded ? 32 * terms : 0));
  }
};

Lines choose_lines(const Tile& tile, int kept_rank, int rank, std::int64_t team) {
  const auto along = [&](int d) {
    const TileAxis& axis = tile.axis(d);
    const std::int64_t count = tile.volume(kept_rank, rank) / axis.span;
    const std::int64_t at_once = std::min(count, team);
    const std::int64_t stripes = team / at_once;
    // The axis that neighbouring members lie along.
    const int across = d < rank - 1 ? rank - 1 : stripes > 1 || at_once == 1 ? d : d - 1;
    return Lines{d,
                 count,
                 at_once,
                 stripes,
                 ceil_div(axis.span, stripes),
                 stripes == 1 && axis.span == axis.extent && axis.span <= max_unrolled_line,
                 team > 1 && tile.crowds_banks(tile.axis(across).staged)};
  };
  Lines best = along(rank - 1);
  for (int d = rank - 2; d >= kept_rank; --d) {
    if (along(d).overhead() < best.overhead()) best = along(d);
  }
  return best;
}

}  // namespace

std::optional<Launch> tile_reduce_launch(const ReducePlan& plan, const Operator& op,
                                         const Operands& operands, const Traits& traits) {
  const int size = size_of(op.input);
  const std::int64_t block = block_for(traits, operands.knobs);
  const std::int64_t tree_bytes = block * op.state_size();
  const auto config =
      tile_config(plan.outputs() * plan.terms() * size, tree_bytes, operands.knobs, traits);
  if (!config || plan.terms() == 0) return std::nullopt;
  const auto found = axes_of(plan);
  if (!found) return std::nullopt;
  const auto& [axes, kept_rank] = *found;
  const int rank = axes.size();

  // A tile has all of an output's terms if it then has an output for each thread, or if its
  // results have to be transposed. Otherwise it follows the source's order, with a team for each.
  Tile tile(axes, kept_rank, operands.source.offset + plan.source.offset, size, *config);
  const AxisOrder in_order = tile.sorted(0, rank, &TileAxis::source);
  const bool transposes = results_are_scattered(plan);
  const bool whole_terms = transposes || plan.terms() * size <= 16 * config->items;
  const AxisOrder output_order =
      tile.sorted(0, kept_rank, whole_terms ? &TileAxis::destination : &TileAxis::source);
  tile.read_in(output_order);
  if (whole_terms) tile.grow(tile.sorted(kept_rank, rank, &TileAxis::source));
  if (tile.count(kept_rank, rank) > 1) tile.limit_outputs(block);
  if (transposes) tile.grow_for_transpose(op.results() * size_of(op.output));
  tile.grow(in_order);
  tile.balance();
  if (!tile.is_usable()) return std::nullopt;

  const std::int64_t outputs = tile.volume(0, kept_rank);
  const std::int64_t terms = tile.volume(kept_rank, rank);
  const std::int64_t slots = tile.count(0, kept_rank);
  const std::int64_t steps = tile.count(kept_rank, rank);
  const bool adjacent = in_order[0] >= kept_rank;
  std::int64_t team = std::clamp<std::int64_t>(block / outputs, 1, ceil_div(terms, 4));
  if (adjacent) team = power_of_two_up_to(team);

  const Lines lines = choose_lines(tile, kept_rank, rank, team);
  if (std::max(lines.terms, lines.each()) > max_lane_terms) return std::nullopt;

  TileReduceVariant variant{{.config = *config, .op = op, .folded = true}, tile.shape()};
  variant.output_order = tile.spanned(output_order);
  variant.line_axis = lines.axis;
  for (int d = rank - 1; d >= kept_rank; --d) {
    if (d != lines.axis && tile.axis(d).span > 1) variant.line_order.push_back(d);
  }
  if (lines.unrolled) {
    variant.line = static_cast<int>(lines.terms);
    variant.dense_line = tile.axis(lines.axis).staged == size;
  }
  variant.teams = team > 1;
  variant.members_adjacent = adjacent && variant.teams;
  variant.single_step = steps == 1 && !variant.teams && outputs > 1;
  std::int64_t starts = outputs;
  if (variant.single_step) {
    const Stretches stretches = tile.cut(variant.output_order, block);
    variant.stretch_axis = stretches.axis;
    starts = stretches.starts;
  }
  variant.key_lanes = op.has_short_keys();

  const std::int64_t part_steps =
      std::min({ceil_div(steps, parts_to_fill(slots, traits)), max_lane_terms / lines.each(),
                ceil_div(max_thread_terms, lines.each() * lines.terms)});
  const std::int64_t parts = ceil_div(steps, part_steps);
  variant.output_mode = choose_output_mode(plan, op, parts, config->block,
                                           variant.tile.stage_bytes + tree_bytes, traits);
  const PassArrays arrays(plan, operands, false);
  variant.config.wide_index = std::max(tile.reach() + std::abs(plan.pair_stride), arrays.reach()) >=
                              traits.narrow_index_limit;

  Arguments arguments(variant.config.wide_index);
  add_results(arguments, plan, operands, parts, config->block);
  arguments.add_index("groups", slots * parts);
  arguments.add_index("steps", steps);
  arguments.add_index("part_steps", part_steps);
  arguments.add_index("starts",
                      starts);  // Of a whole tile. Without SINGLE_STEP, each is an output.
  arguments.add_divisor("slots", slots);
  arguments.add_divisor("team", team);
  arguments.add_divisor("teams_per_group", std::min(outputs, block));
  arguments.add_small_divisor("stripes", lines.stripes);
  arguments.add_small_divisor("lines_at_once", lines.at_once);
  arguments.add_i32("lines", lines.count);
  tile.add_to(arguments);

  Launch launch = make_launch(variant, slots * parts, arguments, traits);
  arrays.add_buffers(launch);
  add_scratch(launch, variant.output_mode.last_group_merges, parts,
              plan.outputs() * op.state_size());
  return launch;
}

std::string describe(Macros& out, const TileReduceVariant& reduce) {
  out.define_order("OUTPUT_ORDER", reduce.output_order);
  out.define("STRETCH_AXIS", reduce.stretch_axis);
  out.define_order("LINE_ORDER", reduce.line_order);
  out.define("LINE_AXIS", reduce.line_axis);
  out.define("LINE", reduce.line);
  out.define("DENSE_LINE", reduce.dense_line);
  const std::string pass = describe(out, reduce, {});
  return concat(pass, describe(out, reduce.tile), kernel_text::tile_reduce_cl);
}

}  // namespace flipfold::detail::device
