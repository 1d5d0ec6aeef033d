#include "cpu/tiling.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/fold_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A panel that is read twice stays in the second-level cache.
constexpr std::int64_t reread_panel_bytes = std::int64_t{128} << 10;
/// Any other is long enough for each of its bands to get up to speed.
constexpr std::int64_t panel_bytes = std::int64_t{4} << 20;
/// The least that is worth a step's bookkeeping.
constexpr std::int64_t min_panel_elements = 256;
/// A gather follows this many streams at most.
constexpr std::int64_t max_gather_width = 256;

Reading choose_reading(const ReducePlan& plan) {
  switch (plan.kind) {
    case ReduceKind::columns:
    case ReduceKind::narrow_columns: return Reading::columns;
    case ReduceKind::short_rows: return Reading::transposed;
    case ReduceKind::general: return Reading::gathered;
    default: break;
  }
  const Axis& across = plan.kept.back();
  const Axis& along = plan.reduced.back();
  if (across.extent == 1 || along.extent > max_row_length) return Reading::all;
  if (plan.reduced.size() == 1) return Reading::rows;
  // Stay with one output while the next rows in memory are its own, and are enough for a step.
  const Axis& down = plan.reduced[plan.reduced.size() - 2];
  const bool nearer = std::abs(down.in) < across.in;
  return nearer && down.extent * along.extent >= min_panel_elements ? Reading::all : Reading::rows;
}

std::int64_t panel_elements(const ReducePlan& plan, Reading reading, bool converts,
                            std::int64_t jobs) {
  const Recipe& recipe = plan.recipe;
  std::int64_t most = scratch_tile_elements;
  if (!converts && reading < Reading::transposed) {
    const bool reread =
        recipe.combine == Combine::minmax || (recipe.indexed() && reading == Reading::rows);
    most = (reread ? reread_panel_bytes : panel_bytes) / size_of(recipe.input);
  }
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
  const std::int64_t elements = panel_elements(plan, reading, converts, jobs);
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
      tiles.truncate(0);
      tiles.push_back({plan.outputs(), 0, 1});
      across = cut(tiles, 0, own_lines ? 1 : std::min(width, max_gather_width));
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
