#include "cpu/reduce/interleaving.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A dense run of this many bytes is long enough to be read as it is.
constexpr std::int64_t long_run_bytes = 512;
/// Lanes are combined one at a time, so each must first take this many bytes and terms. A row that
/// already fills a cache line takes in another reduced axis only if that leaves ample terms.
constexpr std::int64_t least_bytes_per_lane = 16;
constexpr std::int64_t least_terms_per_lane = 8;
constexpr std::int64_t ample_terms_per_lane = 128;
/// Far less than a page, which might not be mapped.
constexpr std::int64_t most_gap_bytes = 4 * cache_line;

/// The bytes that the plan's own reading takes as one dense run.
std::int64_t run_bytes(const ReducePlan& plan) {
  const ReduceAxis& across = plan.kept.back();
  const ReduceAxis& along = plan.reduced.back();
  switch (plan.kind) {
    case ReduceKind::rows: return along.extent * along.source;
    case ReduceKind::columns: return across.extent * across.source;
    case ReduceKind::narrow_columns:
      return along.extent * along.source / 16;  // It is cut into rows.
    default: return 0;
  }
}

std::span<const std::int64_t> table(const Axes<LaneAxis>& axes, std::byte* room,
                                    Stride<LaneAxis> stride) {
  const std::span entries(reinterpret_cast<std::int64_t*>(room), volume(axes));
  Odometer at(axes, 0);
  for (std::int64_t& entry : entries) {
    entry = at.offsets().*stride;
    at.advance();
  }
  return entries;
}

}  // namespace

// It takes axes from the inside out, while they leave no more gap than data.
bool find_interleaving(Interleaving& interleaving, const ReducePlan& plan, const ReduceAxes& kept,
                       std::int64_t width) {
  // An exact sum's accumulators cannot deinterleave.
  if (plan.recipe.exact || run_bytes(plan) >= long_run_bytes) return false;
  const std::int64_t size = size_of(plan.recipe.input);
  const std::int64_t least_terms = std::max(least_terms_per_lane, least_bytes_per_lane / size);
  std::int64_t terms = plan.terms();
  const bool is_matrix = kept.size() == 1 && plan.reduced.size() == 1 && kept[0].source == size;
  if (terms < least_terms || is_matrix) return false;

  int outer_kept = kept.back().extent == 1 ? 0 : kept.size();
  int outer_reduced = plan.reduced.size();
  std::int64_t span = 1;
  std::int64_t chunk = 0;
  for (std::int64_t elements = 1;;) {
    const ReduceAxis& reduced = plan.reduced[outer_reduced - 1];
    const bool keeps = outer_kept > 0 && distance(kept[outer_kept - 1]) < distance(reduced);
    const ReduceAxis& axis = keeps ? kept[outer_kept - 1] : reduced;
    const std::int64_t step = axis.source / size;
    if (axis.source % size != 0 || step < span || step > 2 * elements ||
        (step - span) * size > most_gap_bytes)
      break;
    if (const std::int64_t fitting = (width - span) / step + 1; axis.extent > fitting) {
      chunk = keeps && fitting > 1 ? fitting : 0;
      break;
    }
    if (!keeps) {
      if (terms / axis.extent < (span * size < cache_line ? least_terms : ample_terms_per_lane))
        break;
      terms /= axis.extent;
    }
    --(keeps ? outer_kept : outer_reduced);
    span += (axis.extent - 1) * step;
    elements *= axis.extent;
  }

  Interleaving found;
  found.last_lanes = span;
  if (chunk != 0) {
    found.ends_in_chunk = true;
    found.lanes_each = kept[outer_kept - 1].source / size;
    found.kept.push_back({chunk, found.lanes_each, 0});
  }
  for (int d = outer_kept; d < kept.size(); ++d) {
    found.kept.push_back({kept[d].extent, kept[d].source / size, 0});
    found.outputs_each *= kept[d].extent;
  }
  for (int d = outer_reduced; d < plan.reduced.size(); ++d) {
    const ReduceAxis& axis = plan.reduced[d];
    found.reduced.push_back({axis.extent, axis.source / size, axis.position});
  }
  const bool is_plain_columns =
      found.reduced.empty() && found.kept.size() == 1 && found.kept[0].lane == 1;
  if ((span == 1 && chunk == 0) || is_plain_columns) return false;
  interleaving = found;
  return true;
}

LaneMap::LaneMap(const Interleaving& interleaving, const Recipe& recipe, Arena& arena,
                 std::int64_t width)
    : of_output(table(interleaving.kept, arena.take(width), &LaneAxis::lane)),
      of_term(table(interleaving.reduced, arena.take(width), &LaneAxis::lane)),
      positions(table(interleaving.reduced, arena.take(width), &LaneAxis::position)),
      spare(arena.take(width, facts(recipe.combine).words)) {}

}  // namespace flipfold::detail::cpu
