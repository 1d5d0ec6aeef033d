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

#include "cpu/reduce/tiling.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/runtime/partition.hpp"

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

Step step_of(const ReduceAxis& axis) { return {axis.source, axis.second}; }

/// All that is decided before a term is read.
struct CustomSchedule {
  explicit CustomSchedule(const CustomPlan& plan) : tiles(plan.kept), steps(plan.reduced) {
    const Signature& types = plan.reduction->signature();
    const ReduceAxis& kept = plan.kept.back();
    const ReduceAxis& reduced = plan.reduced.back();
    const bool long_rows =
        distance(reduced) <= distance(kept) && reduced.extent * types.x.size() > cache_line;
    interleaved =
        types.commutative && reduced.source == types.x.size() && reduced.extent >= 8 * dense_lanes;
    const bool alone = long_rows && (interleaved || kept.extent < streams);
    lanes = !alone ? 1 : interleaved ? dense_lanes : streams;
    const std::int64_t widest =
        std::max(streams, tile_bytes / std::max(types.x.size(), types.total.size()));
    across = cut(tiles, tiles.size() - 1, alone ? 1 : long_rows ? streams : widest);
    down = cut(steps, steps.size() - 1, lanes * running_terms);
  }

  Partition partition(const Team& team) const { return {volume(tiles), volume(steps), team}; }

  ReduceAxes tiles;
  ReduceAxes steps;
  Cut across;
  Cut down;
  std::int64_t lanes;  ///< That one output's terms are cut into.
  bool interleaved;    ///< Those lanes take the terms in turn, and not in runs.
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
                         step_of(schedule.down.axis)});
      for (int carries = std::countr_zero(++taken); carries > 0; --carries) stack.join(2, width);
    }
    if (std::popcount(taken) > 1) stack.join(std::popcount(taken), width);
  }

  /// One output's terms are cut into lanes, which are folded as if they were outputs.
  void push_terms(TotalStack& stack, const Terms& terms) const {
    const std::int64_t each = terms.count / schedule.lanes;
    if (schedule.lanes == 1 || each == 0) return stack.push(terms);
    const Step down = terms.down;
    stack.push({terms.x, terms.y, schedule.lanes, each, schedule.interleaved ? down : down * each,
                schedule.interleaved ? down * schedule.lanes : down});
    const std::int64_t left = terms.count - each * schedule.lanes;
    const Step rest = down * (each * schedule.lanes);
    if (left > 0) stack.push({terms.x + rest.x, terms.y + rest.y, 1, left, down, down});
    stack.join(schedule.lanes + (left > 0 ? 1 : 0), 1);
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
