#include "cpu/reduce/prefetch_distance.hpp"

#include "core/lookahead.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Strips are one stream of addresses, so they look twice as far ahead as each of several.
constexpr std::int64_t strips_ahead = 8192;
/// The bands of one output's panel this small are too short to prefetch within.
constexpr std::int64_t most_short_panel_bytes = std::int64_t{64} << 10;

bool is_amd() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd") != 0;
#else
  return false;
#endif
}

/// AMD's own prefetcher keeps up with a long row of wide elements, which take little work for each
/// line. Ours then slows it by a twentieth from memory, and by a fifth from the last-level cache.
bool hardware_keeps_up(const Recipe& recipe, std::int64_t row_bytes, bool converts) {
  return row_bytes > most_short_panel_bytes && size_of(recipe.input) >= 4 && !converts &&
         !recipe.exact && recipe.finish != Finish::root && recipe.results() == 1 &&
         (recipe.compares() || facts(recipe.combine).words == 1) && is_amd();
}

}  // namespace

std::int64_t prefetch_distance_along_rows(const ReducePlan& plan, const Reading& reading) {
  const std::int64_t size = size_of(plan.recipe.input);
  const std::int64_t length = plan.reduced.back().extent / plan.segments.count;
  if (plan.elements() * size <= Lookahead::cached_bytes) return 0;
  if (hardware_keeps_up(plan.recipe, length * size, reading.converts)) return 0;
  const bool by_panels = length >= bands * reading.longest_row &&
                         length * size <= most_short_panel_bytes && plan.terms() == length;
  Lookahead walk(by_panels ? length * size : size);
  if (!by_panels) walk.add(plan.reduced);
  walk.add(plan.kept);
  const bool in_strips = length <= reading.longest_in_strips && walk.distance() > 0;
  return in_strips ? std::max(strips_ahead, walk.distance()) : walk.distance();
}

std::int64_t prefetch_distance(const ReducePlan& plan, const Tiling& tiling, bool converts) {
  const std::int64_t size = size_of(plan.recipe.input);
  const Loop loop = tiling.loop;
  if (loop == Loop::gathered) {
    Lookahead walk(size * plan.terms());
    walk.add(plan.kept);
    return tiling.run == 1 ? 0 : walk.distance();
  }

  const Cut& across = tiling.across;
  const std::int64_t row_bytes = tiling.along.size * size;
  if (tiling.steps.size() == 1 && across.slot == tiling.tiles.size() - 1 &&
      across.axis.source == row_bytes) {
    if (tiling.in_strips) return strips_ahead;
    // Transposing a tile prefetches the next, and folding it goes on from there.
    if (loop == Loop::transposed) return across.size * row_bytes;
  }
  if (loop == Loop::all && hardware_keeps_up(plan.recipe, row_bytes, converts)) return 0;

  // Beside a side that is copied, a panel is small, and its bands are read where they lie.
  const std::int64_t columns_bytes = tiling.down.size * tiling.most_lanes() * size;
  if (loop == Loop::columns && tiling.copies_sides && !converts &&
      tiling.down.size * tiling.down.axis.source == columns_bytes)
    return columns_bytes;

  const std::int64_t panel_bytes = tiling.down.size * row_bytes;
  const bool by_panels = loop == Loop::all && panel_bytes <= most_short_panel_bytes;
  Lookahead walk(by_panels ? panel_bytes : size);
  if (!by_panels) {
    const bool by_columns = loop == Loop::columns;
    const Cut& rows = by_columns || loop == Loop::all ? tiling.down : across;
    walk.add(by_columns ? tiling.most_lanes() : tiling.along.size, size);
    walk.add(rows.size, rows.axis.source);
  }
  walk.add(tiling.steps);
  walk.add(tiling.tiles);
  return walk.distance();
}

}  // namespace flipfold::detail::cpu
