// Shares tiles among threads. With too few tiles to go round, each tile's steps are split into
// parts, and the calling thread merges the parts in order.
#include "cpu/run_reduce.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <type_traits>

#include "cpu/estimates.hpp"
#include "cpu/panel_reader.hpp"
#include "cpu/recounts.hpp"
#include "cpu/totals.hpp"
#include "cpu/winners.hpp"

namespace flipfold::detail::cpu {
namespace {

/// What the threads of a call share.
struct Walk {
  const ReducePlan& plan;
  const Tiling& tiling;
  bool converts;
  std::byte* destination;
  const std::byte* source;
  bool streams = false;
  std::atomic<bool>* doubts = nullptr;  ///< Set by an exact sum's first stage, if it leaves any.
};

/// One thread's means of working on tiles.
template <class Accumulator>
class Worker {
 public:
  static std::int64_t scratch_bytes(const Walk& walk) {
    const std::int64_t width = walk.tiling.most_lanes();
    return Accumulator::scratch_bytes(width) + PanelReader::scratch_bytes(width) +
           Placer::scratch_bytes(walk.plan) + ResultWriter::scratch_bytes(width) +
           (walk.tiling.woven ? LaneMap::scratch_bytes(width) : 0);
  }

  Worker(const Walk& walk, Arena arena)
      : tiling_(walk.tiling),
        doubts_(walk.doubts),
        accumulator_(walk.plan.recipe, arena, tiling_.most_lanes()),
        reader_(walk.plan, tiling_, walk.converts, walk.source, arena),
        placer_(walk.plan, walk.destination, walk.streams, arena),
        writer_(walk.plan, placer_, arena, tiling_.most_lanes()) {
    if (tiling_.woven) lane_map_.emplace(tiling_.weave, arena, tiling_.most_lanes());
  }

  void do_tiles(std::int64_t first, std::int64_t last) {
    const std::int64_t steps = volume(tiling_.steps);
    Odometer tile(tiling_.tiles, first);
    for (std::int64_t t = first; t < last; ++t, tile.advance()) {
      if (!wants(tile)) continue;
      take_steps(tile, 0, steps);
      finish(tile);
    }
  }

  void do_part(std::int64_t number, std::int64_t first_step, std::int64_t last_step,
               std::byte* state) {
    const Odometer tile(tiling_.tiles, number);
    if (!wants(tile)) return;
    take_steps(tile, first_step, last_step);
    accumulator_.save(state);
  }

  void merge_parts(std::int64_t number, const std::byte* states, std::int64_t parts,
                   std::int64_t state_bytes) {
    const Odometer tile(tiling_.tiles, number);
    if (!wants(tile)) return;
    accumulator_.start(tiling_.lanes(tile));
    for (std::int64_t p = 0; p < parts; ++p) accumulator_.merge(states + p * state_bytes);
    finish(tile);
  }

 private:
  bool wants([[maybe_unused]] const Odometer& tile) {
    if constexpr (std::is_same_v<Accumulator, Recounts>) {
      return accumulator_.choose(writer_, tile.out(), tiling_.lanes(tile));
    }
    return true;
  }

  void finish(const Odometer& tile) {
    if constexpr (requires { &Accumulator::unweave; }) {
      if (lane_map_) accumulator_.unweave(*lane_map_, tiling_.outputs(tile));
    }
    accumulator_.finish(writer_, tile.out());
    if constexpr (std::is_same_v<Accumulator, Estimates>) {
      if (accumulator_.has_doubts()) doubts_->store(true, std::memory_order_relaxed);
    }
  }

  void take_steps(const Odometer& tile, std::int64_t first, std::int64_t last) {
    accumulator_.start(reader_.start(tile));
    Odometer step(tiling_.steps, first);
    for (std::int64_t s = first; s < last; ++s, step.advance()) {
      const Panel& panel = reader_.read(step);
      switch (tiling_.reading) {
        case Reading::rows: accumulator_.add_rows(panel); break;
        case Reading::all: accumulator_.add_all(panel); break;
        default: accumulator_.add_columns(panel); break;
      }
    }
  }

  const Tiling& tiling_;
  std::atomic<bool>* doubts_;
  Accumulator accumulator_;
  PanelReader reader_;
  Placer placer_;
  ResultWriter writer_;
  std::optional<LaneMap> lane_map_;
};

template <class Accumulator>
void run_with(const Walk& walk, const Team& team) {
  const std::int64_t width = walk.tiling.most_lanes();
  const std::int64_t tiles = volume(walk.tiling.tiles);
  const std::int64_t worker_bytes = Worker<Accumulator>::scratch_bytes(walk);
  if (team.size() == 1) {
    const Scratch scratch(worker_bytes);
    Worker<Accumulator>(walk, Arena(scratch.data())).do_tiles(0, tiles);
    return;
  }

  const std::int64_t steps = volume(walk.tiling.steps);
  const std::int64_t parts = std::min(ceil_div(team.jobs_wanted(), tiles), steps);
  const bool split = parts > 1;
  const std::int64_t jobs = split ? tiles * parts : std::min(tiles, 4 * team.jobs_wanted());
  const std::int64_t state_bytes = Accumulator::state_bytes(width);
  const Scratch scratch(team.size() * worker_bytes + (split ? jobs * state_bytes : 0));
  std::byte* const states = scratch.data() + team.size() * worker_bytes;

  JobQueue queue(jobs);
  team.run([&](int member) {
    Worker<Accumulator> worker(walk, Arena(scratch.data() + member * worker_bytes));
    team.take_jobs(queue, member, [&](std::int64_t job) {
      if (split) {
        const std::int64_t part = job % parts;
        worker.do_part(job / parts, share_start(steps, parts, part),
                       share_start(steps, parts, part + 1), states + job * state_bytes);
      } else {
        worker.do_tiles(share_start(tiles, jobs, job), share_start(tiles, jobs, job + 1));
      }
    });
  });
  if (!split) return;

  Worker<Accumulator> worker(walk, Arena(scratch.data()));
  for (std::int64_t tile = 0; tile < tiles; ++tile) {
    worker.merge_parts(tile, states + tile * parts * state_bytes, parts, state_bytes);
  }
}

/// One output of one short row is a single panel, which takes less time to fold than to tile.
bool is_one_row(const ReducePlan& plan) {
  return plan.kind == ReduceKind::rows && plan.reduced.size() == 1 && plan.outputs() == 1 &&
         plan.terms() <= max_row_length;
}

void run_one_row(const ReducePlan& plan, std::byte* destination, const std::byte* source) {
  alignas(cache_line)
      std::array<std::byte, Totals::scratch_bytes(1) + ResultWriter::scratch_bytes(1)>
          scratch;
  Arena arena(scratch.data());
  Totals totals(plan.recipe, arena, 1);
  Placer placer(plan, destination, false, arena);
  totals.start(1);
  totals.add_rows({source + plan.in_offset, source + plan.in_end, 1, plan.terms(), 0});
  totals.finish(ResultWriter(plan, placer, arena, 1), 0);
}

void run_exact(const ReducePlan& plan, std::byte* destination, const std::byte* source,
               const Team& team) {
  std::atomic<bool> doubts = false;
  const bool converts = !Estimates::reads_input(plan.recipe);
  const Tiling tiling(plan, converts, team.jobs_wanted());
  run_with<Estimates>({plan, tiling, converts, destination, source, false, &doubts}, team);
  if (!doubts) return;
  const Tiling narrow(plan, true, team.jobs_wanted(), Recounts::max_width);
  run_with<Recounts>({plan, narrow, true, destination, source}, team);
}

}  // namespace

void run_reduce(const ReducePlan& plan, std::byte* destination, const std::byte* source,
                const Team& team, bool streaming) {
  if (plan.recipe.exact) return run_exact(plan, destination, source, team);
  const bool converts = !Totals::reads_input(plan.recipe);
  const bool has_totals = !plan.recipe.indexed() && plan.recipe.combine != Combine::minmax;
  if (has_totals && !converts && is_one_row(plan)) return run_one_row(plan, destination, source);
  const Tiling tiling(plan, converts, team.jobs_wanted());
  const Walk walk{plan, tiling, converts, destination, source, streaming};
  if (has_totals) {
    run_with<Totals>(walk, team);
  } else if (plan.recipe.indexed()) {
    run_with<Winners>(walk, team);
  } else {
    run_with<Extremes>(walk, team);
  }
}

}  // namespace flipfold::detail::cpu
