#include "cpu/reduce/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "cpu/reduce/output_scatter.hpp"
#include "cpu/reduce/prefetch_distance.hpp"
#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A panel that is read twice stays in the second-level cache.
constexpr std::int64_t reread_panel_bytes = std::int64_t{128} << 10;
/// A panel that is read once is long enough for each of its streams to reach full bandwidth.
constexpr std::int64_t panel_bytes = std::int64_t{4} << 20;
/// The least that is worth a step's bookkeeping.
constexpr std::int64_t min_panel_elements = 256;
/// A gather follows this many streams at most.
constexpr std::int64_t max_gather_runs = 256;
/// Columns with less input than this to a tile are gathered, so that a tile has more outputs.
constexpr std::int64_t least_tile_bytes = 1024;
/// Rows up to this long are read side by side, where each has too few blocks to fill the bands.
constexpr std::int64_t most_banded_row_length = bands * max_row_length - 1;
/// With so few terms, most of the work is on totals. Narrower tiles keep each stage of that in the
/// first-level cache, and short enough to overlap the next tile's prefetches.
constexpr std::int64_t few_terms = 32;
constexpr std::int64_t few_terms_width = 1024;
/// Where many tiles must be held to fill a line of the destination, each has this many outputs, or
/// else this many bytes of input side by side.
constexpr std::int64_t transposed_output_width = 256;
constexpr std::int64_t transposed_output_input_bytes = 1024;
/// A mask or weights with shorter rows than this are copied, so that the rows can be joined.
constexpr std::int64_t least_side_row = 32;

bool has_tiny_rows(const ReducePlan& plan) {
  const ReduceAxis& along = plan.reduced.back();
  return plan.reduced.size() == 1 && along.extent >= 2 && along.extent <= max_tiny_row &&
         plan.kept.back().source == along.extent * along.source && !plan.recipe.exact &&
         !plan.recipe.needs_position();
}

bool is_cached(const ReducePlan& plan) {
  return plan.outputs() * plan.terms() * size_of(plan.recipe.input) <= Lookahead::cached_bytes;
}

/// Whether a step of `axis` is as many elements in any mask and weights as in the source.
bool sides_follow_source(const Recipe& recipe, const ReduceAxis& axis) {
  return (!recipe.selection.masked || axis.mask * size_of(recipe.input) == axis.source) &&
         (!recipe.selection.weighted || axis.second == axis.source);
}

bool sides_follow_source(const ReducePlan& plan) {
  if (!plan.recipe.selection.any()) return true;
  const auto follows = [&](const ReduceAxis& axis) {
    return sides_follow_source(plan.recipe, axis);
  };
  return std::ranges::all_of(plan.kept, follows) && std::ranges::all_of(plan.reduced, follows);
}

Loop choose_loop(const ReducePlan& plan, const Reading& reading) {
  switch (plan.kind) {
    case ReduceKind::columns:
    case ReduceKind::narrow_columns: {
      const ReduceAxis& across = plan.kept.back();
      const bool tiny = plan.kept.size() > 1 && across.extent <= max_gather_runs &&
                        across.extent * across.source * plan.terms() < least_tile_bytes;
      return tiny ? Loop::gathered : Loop::columns;
    }
    case ReduceKind::short_rows: {
      if (reading.longest_in_strips > 0 && has_tiny_rows(plan)) return Loop::tiny_rows;
      const std::int64_t length = plan.reduced.back().extent;
      return length > max_tiny_row && length <= reading.longest_in_strips ? Loop::rows
                                                                          : Loop::transposed;
    }
    case ReduceKind::general: return Loop::gathered;
    default: break;
  }
  const ReduceAxis& across = plan.kept.back();
  const ReduceAxis& along = plan.reduced.back();
  const bool fills_bands =
      across.extent >= bands && is_cached(plan) && !plan.recipe.short_circuits();
  const std::int64_t longest =
      std::max(reading.longest_row, fills_bands ? most_banded_row_length : 0);
  if (across.extent == 1 || along.extent > longest) return Loop::all;
  if (plan.reduced.size() == 1) return Loop::rows;
  // Stay with one output while the next rows in memory are its own, and are enough for a step.
  const ReduceAxis& down = plan.reduced[plan.reduced.size() - 2];
  const bool nearer = std::abs(down.source) < across.source;
  return nearer && down.extent * along.extent >= min_panel_elements ? Loop::all : Loop::rows;
}

/// The kept axes, split wherever the destination's are, except inside a tile.
ReduceAxes split_like_destination(const ReducePlan& plan) {
  ReduceAxes split;
  for (ReduceAxis axis : plan.kept) {
    std::int64_t outputs = plan.outputs();
    for (const ResultAxis& outer : plan.result) {
      outputs /= outer.extent;
      const std::int64_t inner = outputs / axis.output;
      if (outputs < transposed_output_width || inner < 2 || inner >= axis.extent) continue;
      split.push_back(scaled(axis, axis.extent / inner, inner));
      axis.extent = inner;
    }
    split.push_back(axis);
  }
  return split;
}

}  // namespace

Tiling::Tiling(const ReducePlan& plan, const Reading& reading, std::int64_t jobs)
    : loop(choose_loop(plan, reading)),
      in_strips(loop == Loop::tiny_rows ||
                (loop == Loop::rows && plan.reduced.back().extent <= reading.longest_in_strips)),
      sides_follow(sides_follow_source(plan)),
      tiles(plan.kept),
      steps(plan.reduced) {
  const bool converts = reading.converts || reading.stages;
  if (!sides_follow && loop != Loop::gathered) {
    const ReduceAxis& row = (loop == Loop::columns ? plan.kept : plan.reduced).back();
    copies_sides = !sides_follow_source(plan.recipe, row) || row.extent < least_side_row;
    repeats_side = loop == Loop::columns && !converts && row.mask == 0 && row.second == 0 &&
                   row.extent >= least_side_row;
    copies_sides = copies_sides && !repeats_side;
  }
  const std::int64_t lanes = reading.width;
  std::int64_t width = reading.width;
  // Strips have no scratch tile in the cache beside their totals.
  if (plan.terms() <= few_terms && !in_strips) width = std::min(width, few_terms_width);
  const bool transposes_output =
      loop != Loop::gathered && OutputTranspose(plan).outputs_apart >= transposed_output_width;
  if (transposes_output) {
    tiles = split_like_destination(plan);
    width = std::min(width, std::max(transposed_output_width,
                                     transposed_output_input_bytes /
                                         std::max<std::int64_t>(tiles.back().source, 1)));
  }
  const std::int64_t most_lanes_read =
      converts ? std::min(lanes, panel_elements(plan, reading, 1) / reading.least_rows) : lanes;
  interleaved = sides_follow && find_interleaving(interleaving, plan, tiles, most_lanes_read);
  if (interleaved) {
    loop = Loop::columns;
    in_strips = false;
  }
  const std::int64_t elements = panel_elements(plan, reading, jobs);
  if (interleaved) {
    cut_interleaved();
    down = cut(steps, steps.size() - 1, elements / most_lanes());
  } else {
    cut_panels(plan, elements, width, reading);
  }
  if (transposes_output) follow_destination(plan);
  if (!is_cached(plan)) ahead = prefetch_distance(plan, *this, converts);
  const bool by_rows = loop == Loop::rows || loop == Loop::tiny_rows;
  stores_once = !interleaved && volume(steps) == 1 && (by_rows || plan.terms() <= bands);
}

std::int64_t Tiling::panel_elements(const ReducePlan& plan, const Reading& reading,
                                    std::int64_t jobs) const {
  const Recipe& recipe = plan.recipe;
  const bool reread = recipe.compares() && recipe.results() == 2;
  const bool converts = reading.converts;
  const bool is_small = converts || reading.stages || copies_sides || loop >= Loop::transposed ||
                        (in_strips && !is_cached(plan));
  const std::int64_t bytes = is_small ? scratch_tile_bytes
                             : reread ? reread_panel_bytes
                                      : panel_bytes;
  const unsigned size = std::max(size_of(recipe.input), converts ? size_of(recipe.work) : 0);
  const std::int64_t most = bytes >> std::countr_zero(size);
  if (jobs == 1) return most;
  return std::clamp(ceil_div(plan.outputs() * plan.terms(), jobs), min_panel_elements, most);
}

void Tiling::cut_interleaved() {
  const int whole = interleaving.kept.size() - (interleaving.ends_in_chunk ? 1 : 0);
  tiles.truncate(tiles.size() - whole);
  steps.truncate(steps.size() - interleaving.reduced.size());
  if (interleaving.ends_in_chunk)
    across = cut(tiles, tiles.size() - 1, interleaving.kept[0].extent);
}

/// Orders the tiles as the destination lies, so that each line of it is finished while it is still
/// in the cache.
void Tiling::follow_destination(const ReducePlan& plan) {
  const ReduceAxis chunks = across.slot < 0 ? ReduceAxis{} : tiles[across.slot];
  sort_axes(tiles, [&](const ReduceAxis& axis) {
    return std::abs(Odometer(plan.result, axis.output)->destination);
  });
  if (across.slot >= 0)
    across.slot = static_cast<int>(std::find(tiles.begin(), tiles.end(), chunks) - tiles.begin());
}

void Tiling::cut_panels(const ReducePlan& plan, std::int64_t elements, std::int64_t width,
                        const Reading& reading) {
  const int last_kept = tiles.size() - 1;
  const int last_reduced = steps.size() - 1;

  switch (loop) {
    case Loop::columns: {
      const std::int64_t rows = std::min(reading.least_rows, steps.back().extent);
      across = cut(tiles, last_kept, std::min(width, elements / rows));
      const std::int64_t most_rows =
          repeats_side ? scratch_tile_bytes / (repeated_side_elements * size_of(plan.recipe.input))
                       : elements;
      down = cut(steps, last_reduced, std::min(elements / across.size, most_rows));
      break;
    }
    case Loop::rows:
    case Loop::tiny_rows:
    case Loop::transposed: {
      along = cut(steps, last_reduced, std::clamp(elements, max_row_length, reading.longest_row));
      // A whole number of vectors in each band, where there are that many rows.
      const std::int64_t rows = std::min(width, elements / along.size);
      const std::int64_t unit = rows >= 256 ? 256 : rows >= 16 ? 16 : 1;
      across = cut(tiles, last_kept, rows / unit * unit);
      break;
    }
    case Loop::all:
      across = cut(tiles, last_kept, 1);
      along = cut(steps, last_reduced, elements);
      if (last_reduced > 0) down = cut(steps, last_reduced - 1, elements / along.size);
      break;
    case Loop::gathered: {
      // Run down the reduced axis that is nearest to dense, unless it is too short to pay.
      const ReduceAxis nearest = steps.back();
      const bool long_run = nearest.extent >= min_panel_elements;
      const bool own_lines = long_run && std::abs(nearest.source) < tiles.back().source;
      const ReduceAxis inner = tiles.back();
      const bool is_dense =
          inner.source == size_of(plan.recipe.input) && sides_follow_source(plan.recipe, inner);
      run = is_dense && inner.extent <= width ? inner.extent : 1;
      const std::int64_t wanted =
          std::max(elements / std::max<std::int64_t>(nearest.extent, 1), min_panel_elements);
      runs = tiles;
      if (run > 1) runs.back() = unit_axis<ReduceAxis>;
      merge_to_at_least_one(runs);
      const std::int64_t count =
          std::clamp<std::int64_t>(std::min(width, wanted) / run, 1, max_gather_runs);
      tiles.truncate(0);
      tiles.push_back(kept_axis(plan.outputs(), 0, 1));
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
