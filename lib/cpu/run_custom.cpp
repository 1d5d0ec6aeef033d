// Runs a user's reduction on the CPU. The user's translation unit compiles one loop, over a panel
// of terms, and this file calls it through a virtual interface.
//
// Tiles and steps are as in reduce/tiling.hpp. Each step leaves a row of totals on a stack, and
// rows are joined as a binary counter carries, so that every tree is shallow.
#include "cpu/run_custom.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "core/lookahead.hpp"
#include "cpu/reduce/tiling.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/runtime/partition.hpp"
#include "cpu/widening.hpp"

namespace flipfold::detail::cpu {
namespace {

/// The terms of one running total, as in the spec's bound on a sum.
constexpr std::int64_t running_terms = 1024;
/// Long rows are read this many at once, as that many streams.
constexpr std::int64_t streams = 4;
/// Lanes for a dense row whose order does not matter, which the compiler can then vectorise.
constexpr std::int64_t dense_lanes = 64;
/// A row of totals stays in the first-level cache.
constexpr std::int64_t tile_bytes = 8192;
/// The user's loop is vectorised across this many lanes.
constexpr std::int64_t least_dense_lanes = 16;
/// That loop cuts a dense row of up to this many into lanes itself, if the operator commutes.
constexpr std::int64_t longest_whole_row = 2 * running_terms;
/// A tile of such rows is small enough for threads to share them.
constexpr std::int64_t whole_rows_bytes = std::int64_t{64} << 10;

/// How a step's terms are given to the user's loop.
enum class Method : std::uint8_t {
  in_place,
  runs,         ///< One output's terms are cut into runs, which are folded as if they were outputs.
  interleaved,  ///< The same, but the lanes take the terms in turn, which changes their order.
};

Step step_of(const ReduceAxis& axis) { return {axis.source, axis.second}; }

/// All that is decided before a term is read.
struct CustomSchedule {
  explicit CustomSchedule(const CustomPlan& plan) : tiles(plan.kept), steps(plan.reduced) {
    const Signature& types = plan.reduction->signature();
    const std::int64_t size = plan.x.size();
    const ReduceAxis& kept = plan.kept.back();
    const ReduceAxis& reduced = plan.reduced.back();
    const bool long_rows =
        distance(reduced) <= distance(kept) && reduced.extent * size > cache_line;
    const bool dense_rows = types.commutative && reduced.source == size;
    const bool narrow_columns = types.commutative && kept.source == size &&
                                kept.extent < dense_lanes && reduced.source == kept.extent * size &&
                                reduced.second == kept.extent * kept.second;
    std::int64_t width = std::max(streams, tile_bytes / std::max(size, types.total.size()));
    std::int64_t terms = running_terms;

    if (reduced.source == size &&
        reduced.extent <= (types.commutative ? longest_whole_row : most_ordered_row_terms)) {
      terms = longest_whole_row;
      width = std::clamp(whole_rows_bytes / std::max(size * reduced.extent, size), streams, width);
    } else if (dense_rows || (narrow_columns && reduced.extent >= 8 * dense_lanes)) {
      method = Method::interleaved;
      width = dense_rows ? 1 : kept.extent;
      lanes = std::max(least_dense_lanes,
                       dense_lanes >> (std::bit_width(static_cast<std::uint64_t>(width)) - 1));
    } else if (long_rows && kept.extent < streams) {
      method = Method::runs;
      width = 1;
      lanes = streams;
    } else if (long_rows) {
      width = streams;
    }
    if (Widening::is_needed_by(plan)) width = std::min(width, Widening::tile_terms / 8);
    across = cut(tiles, tiles.size() - 1, width);
    down = cut(steps, steps.size() - 1, lanes * terms);

    if (plan.outputs() * plan.terms() * size <= Lookahead::cached_bytes) return;
    Lookahead walk(size);
    const bool by_columns = distance(kept) < distance(reduced);
    walk.add(by_columns ? across.size : down.size, by_columns ? kept.source : reduced.source);
    walk.add(by_columns ? down.size : across.size, by_columns ? reduced.source : kept.source);
    walk.add(steps);
    walk.add(tiles);
    // Twice as far, since there is one stream. Columns are read four rows at a time.
    ahead =
        by_columns && walk.distance() == reduced.source ? 4 * reduced.source : 2 * walk.distance();
  }

  Partition partition(const Team& team) const { return {volume(tiles), volume(steps), team}; }

  ReduceAxes tiles;
  ReduceAxes steps;
  Cut across;
  Cut down;
  Method method = Method::in_place;
  std::int64_t lanes = 1;  ///< That one output's terms are cut into.
  std::int64_t ahead = 0;  ///< As in Terms.
};

/// One thread's side of a Partition.
struct Worker {
  void do_tiles(std::int64_t first, std::int64_t last) const {
    const std::int64_t steps = volume(schedule.steps);
    Odometer tile(schedule.tiles, first);
    for (std::int64_t t = first; t < last; ++t, tile.advance()) {
      const std::int64_t rows = start(*own, tile);
      if (steps > 0) push_steps(*own, tile, 0, steps);
      finish(*own, t, tile, rows + (steps > 0 ? 1 : 0));
    }
  }

  void do_part(std::int64_t tile, std::int64_t first, std::int64_t last, std::int64_t slot) const {
    saved[slot] = plan.reduction->make_stack();
    push_steps(*saved[slot], Odometer(schedule.tiles, tile), first, last);
  }

  void merge_parts(std::int64_t number, std::int64_t first_slot, std::int64_t parts) const {
    const Odometer tile(schedule.tiles, number);
    const std::int64_t rows = start(*own, tile);
    for (std::int64_t p = 0; p < parts; ++p) own->take(*saved[first_slot + p]);
    finish(*own, number, tile, rows + parts);
  }

  /// Returns how many rows it has pushed.
  std::int64_t start(TotalStack& stack, const Odometer<ReduceAxis>& tile) const {
    stack.clear();
    if (plan.reduction->init() == nullptr) return 0;
    stack.push_init(schedule.across.count(tile));
    return 1;
  }

  /// Pushes one row.
  void push_steps(TotalStack& stack, const Odometer<ReduceAxis>& tile, std::int64_t first,
                  std::int64_t last) const {
    const std::int64_t width = schedule.across.count(tile);
    Odometer step(schedule.steps, first);
    std::uint64_t taken = 0;
    for (std::int64_t s = first; s < last; ++s, step.advance()) {
      push_terms(stack, {x + tile->source + step->source, y + tile->second + step->second, width,
                         schedule.down.count(step), step_of(schedule.across.axis),
                         step_of(schedule.down.axis), schedule.ahead});
      for (int carries = std::countr_zero(++taken); carries > 0; --carries) stack.join(2, width);
    }
    if (std::popcount(taken) > 1) stack.join(std::popcount(taken), width);
  }

  void push(TotalStack& stack, const Terms& terms) const {
    widening != nullptr ? widening->push(stack, terms) : stack.push(terms);
  }

  void push_terms(TotalStack& stack, const Terms& terms) const {
    const std::int64_t each = terms.count / schedule.lanes;
    if (schedule.lanes == 1 || each == 0) return push(stack, terms);
    const std::int64_t width = terms.outputs;
    const Step down = terms.down;
    std::int64_t rows = schedule.lanes;
    if (schedule.method == Method::runs) {
      push(stack, {terms.x, terms.y, rows, each, down * each, down});
    } else {
      push(stack, {terms.x, terms.y, rows * width, each, width == 1 ? down : terms.across,
                   down * rows, terms.ahead});
      // In any order, wide rows can be joined first, and those are vectorised.
      for (; rows > streams; rows /= streams) stack.join(streams, rows / streams * width);
    }
    const std::int64_t left = terms.count - each * schedule.lanes;
    const Step rest = down * (each * schedule.lanes);
    if (left > 0)
      push(stack, {terms.x + rest.x, terms.y + rest.y, width, left, terms.across, down});
    stack.join(rows + (left > 0 ? 1 : 0), width);
  }

  void finish(TotalStack& stack, std::int64_t number, const Odometer<ReduceAxis>& tile,
              std::int64_t rows) const {
    const std::int64_t width = schedule.across.count(tile);
    if (rows > 1) stack.join(rows, width);
    const std::int64_t first = number / schedule.tiles.back().extent * schedule.across.axis.extent +
                               tile.index(schedule.across.slot) * schedule.across.size;
    const ResultAxis& row = plan.result.back();
    Odometer at(plan.result, first);
    for (std::int64_t done = 0; done < width; at.next_row()) {
      const std::int64_t run =
          std::min(row.extent - at.index(plan.result.size() - 1), width - done);
      stack.store(done, run, destination + at->destination, row.destination);
      done += run;
    }
  }

  const CustomPlan& plan;
  const CustomSchedule& schedule;
  std::byte* destination;
  const std::byte* x;
  const std::byte* y;
  std::span<std::unique_ptr<TotalStack>> saved;
  std::unique_ptr<TotalStack> own = plan.reduction->make_stack();
  std::unique_ptr<Widening> widening =
      Widening::is_needed_by(plan) ? std::make_unique<Widening>(plan) : nullptr;
};

}  // namespace

void run_custom(const CustomPlan& plan, std::byte* destination, const std::byte* x,
                const std::byte* y, const Team& team) {
  const CustomSchedule schedule(plan);
  const Partition partition = schedule.partition(team);
  std::vector<std::unique_ptr<TotalStack>> saved(static_cast<std::size_t>(partition.saved_parts()));
  partition.run(team,
                [&](int /*member*/) { return Worker{plan, schedule, destination, x, y, saved}; });
}

std::string explain_schedule(const CustomPlan& plan, const Team& team) {
  if (plan.outputs() == 0) return "no outputs";
  const CustomSchedule schedule(plan);
  return concat("loop: the user's; lanes=", schedule.across.size * schedule.lanes, " ",
                to_string(schedule.partition(team)));
}

}  // namespace flipfold::detail::cpu
