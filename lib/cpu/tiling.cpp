#include "cpu/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "cpu/fold_kernels.hpp"
#include "cpu/placer.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A panel that is read twice stays in the second-level cache.
constexpr std::int64_t reread_panel_bytes = std::int64_t{128} << 10;
/// Any other is long enough for each of its bands to get up to speed.
constexpr std::int64_t panel_bytes = std::int64_t{4} << 20;
/// The least that is worth a step's bookkeeping.
constexpr std::int64_t min_panel_elements = 256;
/// A gather follows this many streams at most.
constexpr std::int64_t max_gather_runs = 256;
/// Columns with less input than this to a tile are gathered, so that a tile has more outputs.
constexpr std::int64_t least_tile_bytes = 1024;
/// To find the first best lane of a shorter row costs more than to transpose it.
constexpr std::int64_t least_searched_row_bytes = 128;
/// With so few terms, most of the work is on totals. Narrower tiles keep each stage of that in the
/// first-level cache, and short enough to overlap the next tile's prefetches.
constexpr std::int64_t few_terms = 32;
constexpr std::int64_t few_terms_width = 1024;
/// Where many tiles must be held to fill a line of the destination, each has this many outputs, or
/// else this many bytes of input side by side.
constexpr std::int64_t crossed_width = 256;
constexpr std::int64_t crossed_input_bytes = 1024;

Reading choose_reading(const ReducePlan& plan) {
  switch (plan.kind) {
    case ReduceKind::columns:
    case ReduceKind::narrow_columns: {
      const Axis& across = plan.kept.back();
      const bool tiny = plan.kept.size() > 1 && across.extent <= max_gather_runs &&
                        across.extent * across.in * plan.terms() < least_tile_bytes;
      return tiny ? Reading::gathered : Reading::columns;
    }
    case ReduceKind::short_rows: return Reading::transposed;
    case ReduceKind::general: return Reading::gathered;
    default: break;
  }
  const Axis& across = plan.kept.back();
  const Axis& along = plan.reduced.back();
  if (across.extent == 1 || along.extent > max_row_length) return Reading::all;
  if (plan.recipe.indexed() && along.extent * along.in < least_searched_row_bytes &&
      plan.reduced.size() == 1)
    return Reading::transposed;
  if (plan.reduced.size() == 1) return Reading::rows;
  // Stay with one output while the next rows in memory are its own, and are enough for a step.
  const Axis& down = plan.reduced[plan.reduced.size() - 2];
  const bool nearer = std::abs(down.in) < across.in;
  return nearer && down.extent * along.extent >= min_panel_elements ? Reading::all : Reading::rows;
}

/// The kept axes, split wherever the destination's are, but for within a tile.
Axes split_like_destination(const ReducePlan& plan) {
  Axes split;
  for (Axis axis : plan.kept) {
    std::int64_t outputs = plan.outputs();
    for (const Axis& outer : plan.result) {
      outputs /= outer.extent;
      const std::int64_t inner = outputs / axis.out;
      if (outputs < crossed_width || inner < 2 || inner >= axis.extent) continue;
      split.push_back({axis.extent / inner, axis.in * inner, outputs});
      axis.extent = inner;
    }
    split.push_back(axis);
  }
  return split;
}

std::int64_t panel_elements(const ReducePlan& plan, Reading reading, bool converts,
                            std::int64_t jobs) {
  const Recipe& recipe = plan.recipe;
  const bool reread = recipe.combine == Combine::minmax;
  const std::int64_t bytes = converts || reading >= Reading::transposed ? scratch_tile_bytes
                             : reread                                   ? reread_panel_bytes
                                                                        : panel_bytes;
  const unsigned size = std::max(size_of(recipe.input), converts ? size_of(recipe.work) : 0);
  const std::int64_t most = bytes >> std::countr_zero(size);
  if (jobs == 1) return most;
  return std::clamp(ceil_div(plan.outputs() * plan.terms(), jobs), min_panel_elements, most);
}

}  // namespace

Cut cut(Axes& axes, int slot, std::int64_t size) {
  const Axis axis = axes[slot];
  size = std::max<std::int64_t>(1, std::min(size, axis.extent));
  axes[slot] = in_chunks(axis, size);
  return {axis, size, slot};
}

Tiling::Tiling(const ReducePlan& plan, bool converts, std::int64_t jobs, std::int64_t width)
    : reading(choose_reading(plan)), tiles(plan.kept), steps(plan.reduced) {
  const std::int64_t lanes = width;
  if (plan.terms() <= few_terms) width = std::min(width, few_terms_width);
  const bool crossed =
      reading != Reading::gathered && Crossing(plan).outputs_apart >= crossed_width;
  if (crossed) {
    tiles = split_like_destination(plan);
    width = std::min(width, std::max(crossed_width, crossed_input_bytes / std::max<std::int64_t>(
                                                                              tiles.back().in, 1)));
  }
  const std::int64_t most_lanes_read =
      converts ? std::min(lanes, panel_elements(plan, reading, true, 1) / bands) : lanes;
  woven = find_weave(weave, plan, tiles, most_lanes_read);
  if (woven) reading = Reading::columns;
  const std::int64_t elements = panel_elements(plan, reading, converts, jobs);
  if (woven) {
    cut_weave();
    down = cut(steps, steps.size() - 1, elements / most_lanes());
  } else {
    cut_panels(plan, elements, width);
  }
  if (crossed) follow_destination(plan);
  const std::int64_t size = size_of(plan.recipe.input);
  if (plan.outputs() * plan.terms() * size > Lookahead::most_bytes) ahead = choose_ahead(plan);
}

void Tiling::cut_weave() {
  const int whole = weave.kept.size() - (weave.ends_in_chunk ? 1 : 0);
  tiles.truncate(tiles.size() - whole);
  steps.truncate(steps.size() - weave.reduced.size());
  if (weave.ends_in_chunk) across = cut(tiles, tiles.size() - 1, weave.kept[0].extent);
}

/// So that a line of the destination is finished while it is still in the cache.
void Tiling::follow_destination(const ReducePlan& plan) {
  const Axis chunks = across.slot < 0 ? Axis{} : tiles[across.slot];
  sort_axes(tiles,
            [&](const Axis& axis) { return std::abs(Odometer(plan.result, axis.out).out()); });
  if (across.slot >= 0)
    across.slot = static_cast<int>(std::find(tiles.begin(), tiles.end(), chunks) - tiles.begin());
}

std::int64_t Tiling::choose_ahead(const ReducePlan& plan) const {
  const std::int64_t size = size_of(plan.recipe.input);
  if (reading == Reading::gathered) {
    Lookahead walk(size * plan.terms());
    walk.add(plan.kept);
    return run == 1 ? 0 : walk.distance();
  }
  // A short tile's bands are read side by side, so the next tile is what is ahead of them.
  const std::int64_t tile_bytes = across.size * across.axis.in;
  if (reading == Reading::transposed && steps.size() == 1 && across.slot == tiles.size() - 1 &&
      across.axis.in == along.size * size)
    return tile_bytes;
  const bool by_columns = reading == Reading::columns;
  const Cut& rows = by_columns || reading == Reading::all ? down : across;
  Lookahead walk(size);
  walk.add(by_columns ? most_lanes() : along.size, size);
  walk.add(rows.size, rows.axis.in);
  walk.add(steps);
  walk.add(tiles);
  return walk.distance();
}

void Tiling::cut_panels(const ReducePlan& plan, std::int64_t elements, std::int64_t width) {
  const int last_kept = tiles.size() - 1;
  const int last_reduced = steps.size() - 1;

  switch (reading) {
    case Reading::columns: {
      const std::int64_t rows = std::min<std::int64_t>(bands, steps.back().extent);
      across = cut(tiles, last_kept, std::min(width, elements / rows));
      down = cut(steps, last_reduced, elements / across.size);
      break;
    }
    case Reading::rows:
    case Reading::transposed: {
      along = cut(steps, last_reduced, max_row_length);
      // A whole number of vectors in each band, where there are that many rows.
      const std::int64_t rows = std::min(width, elements / along.size);
      const std::int64_t unit = rows >= 256 ? 256 : rows >= 16 ? 16 : 1;
      across = cut(tiles, last_kept, rows / unit * unit);
      break;
    }
    case Reading::all:
      across = cut(tiles, last_kept, 1);
      along = cut(steps, last_reduced, elements);
      if (last_reduced > 0) down = cut(steps, last_reduced - 1, elements / along.size);
      break;
    case Reading::gathered: {
      // Run down the reduced axis that is nearest to dense, unless it is too short to pay.
      const Axis nearest = steps.back();
      const bool long_run = nearest.extent >= min_panel_elements;
      const bool own_lines = long_run && std::abs(nearest.in) < tiles.back().in;
      const Axis inner = tiles.back();
      run = inner.in == size_of(plan.recipe.input) && inner.extent <= width ? inner.extent : 1;
      const std::int64_t wanted =
          std::max(elements / std::max<std::int64_t>(nearest.extent, 1), min_panel_elements);
      runs = tiles;
      if (run > 1) runs.back() = {1, 0, 0};
      merge_to_at_least_one(runs);
      const std::int64_t count =
          std::clamp<std::int64_t>(std::min(width, wanted) / run, 1, max_gather_runs);
      tiles.truncate(0);
      tiles.push_back({plan.outputs(), 0, 1});
      across = cut(tiles, 0, own_lines ? run : count * run);
      const auto* longest = std::max_element(steps.begin(), steps.end(),
                                             [](auto& a, auto& b) { return a.extent < b.extent; });
      const bool enough = nearest.extent * across.size >= min_panel_elements;
      down = cut(steps, enough ? last_reduced : static_cast<int>(longest - steps.begin()),
                 elements / across.size);
      break;
    }
  }
}

}  // namespace flipfold::detail::cpu
