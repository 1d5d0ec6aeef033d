#include "cpu/run_reduce.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <type_traits>

#include "core/lookahead.hpp"
#include "cpu/exact/compensated_sum.hpp"
#include "cpu/exact/exact_fallback.hpp"
#include "cpu/reduce/arg_accumulator.hpp"
#include "cpu/reduce/cascade.hpp"
#include "cpu/reduce/panel_reader.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A long row that may be decided early is read in pieces, each as long as all before it together.
constexpr std::int64_t first_piece_terms = 1024;
/// Before other threads are woken for such a row, the caller looks at this fraction of it.
constexpr std::int64_t head_fraction = 512;

/// What the threads of a call share.
struct Run {
  const ReducePlan& plan;
  const ReduceSchedule& schedule;
  std::byte* destination;
  const std::byte* source;
  bool streams = false;
  /// Set by an exact sum's first stage, if it leaves any output in doubt.
  std::atomic<bool>* needs_fallback = nullptr;
  /// The first output of the tile that was last found decided, so that its other parts can stop.
  mutable std::atomic<std::int64_t> decided_tile = -1;
};

/// One thread's side of a Partition: it reads panels into an accumulator, and writes the results.
template <class Accumulator>
class Worker {
 public:
  static std::int64_t scratch_bytes(const Run& run) {
    const Tiling& tiling = run.schedule.tiling;
    const std::int64_t width = tiling.most_lanes();
    return Accumulator::scratch_bytes(run.plan.recipe, width) + PanelReader::scratch_bytes(width) +
           OutputScatter::scratch_bytes(run.plan) + ResultWriter::scratch_bytes(width) +
           (tiling.interleaved ? LaneMap::scratch_bytes(run.plan.recipe, width) : 0);
  }

  /// `saved` has a slot of `slot_bytes` for each part.
  Worker(const Run& run, Arena arena, std::byte* saved, std::int64_t slot_bytes)
      : tiling_(run.schedule.tiling),
        needs_fallback_(run.needs_fallback),
        decided_tile_(run.plan.recipe.short_circuits() ? &run.decided_tile : nullptr),
        is_split_(run.schedule.partition.parts > 1),
        input_size_(size_of(run.plan.recipe.input)),
        saved_(saved),
        slot_bytes_(slot_bytes),
        accumulator_(run.plan.recipe, arena, tiling_.most_lanes()),
        reader_(run.plan, tiling_, run.schedule.reading.converts, run.source, arena),
        scatter_(run.plan, run.destination, run.streams, arena),
        writer_(run.plan, scatter_, arena, tiling_.most_lanes()) {
    if (tiling_.interleaved)
      lane_map_.emplace(tiling_.interleaving, run.plan.recipe, arena, tiling_.most_lanes());
  }

  void do_tiles(std::int64_t first, std::int64_t last) {
    const std::int64_t steps = volume(tiling_.steps);
    Odometer tile(tiling_.tiles, first);
    for (std::int64_t t = first; t < last; ++t, tile.advance()) {
      if (!should_process(tile)) continue;
      take_steps(tile, 0, steps);
      finish(tile);
    }
  }

  void do_part(std::int64_t number, std::int64_t first_step, std::int64_t last_step,
               std::int64_t slot) {
    const Odometer tile(tiling_.tiles, number);
    if (!should_process(tile)) return;
    take_steps(tile, first_step, last_step);
    accumulator_.save(saved_ + slot * slot_bytes_);
  }

  void merge_parts(std::int64_t number, std::int64_t first_slot, std::int64_t parts) {
    const Odometer tile(tiling_.tiles, number);
    if (!should_process(tile)) return;
    accumulator_.start(tiling_.lanes(tile));
    for (std::int64_t p = 0; p < parts; ++p)
      accumulator_.merge(saved_ + (first_slot + p) * slot_bytes_);
    finish(tile);
  }

 private:
  bool should_process([[maybe_unused]] const Odometer<ReduceAxis>& tile) {
    if constexpr (std::is_same_v<Accumulator, ExactFallback>) {
      return accumulator_.choose(writer_, tile->output, tiling_.lanes(tile));
    }
    return true;
  }

  void finish(const Odometer<ReduceAxis>& tile) {
    if constexpr (requires { &Accumulator::deinterleave; }) {
      if (lane_map_) accumulator_.deinterleave(*lane_map_, tiling_.outputs(tile));
    }
    accumulator_.finish(writer_, tile->output);
    if constexpr (std::is_same_v<Accumulator, CompensatedSum>) {
      if (accumulator_.has_doubts()) needs_fallback_->store(true, std::memory_order_relaxed);
    }
  }

  bool is_decided([[maybe_unused]] const Odometer<ReduceAxis>& tile) {
    if constexpr (requires { &Accumulator::is_decided; }) {
      if (decided_tile_->load(std::memory_order_relaxed) == tile->output) return true;
      if (!accumulator_.is_decided()) return false;
      if (is_split_) decided_tile_->store(tile->output, std::memory_order_relaxed);
      return true;
    }
    return false;
  }

  /// Adds a row until the tile is decided. About `taken` terms have come before it.
  void add_in_pieces(const Odometer<ReduceAxis>& tile, const Panel& row, std::int64_t taken) {
    Panel piece = row;
    for (std::int64_t at = 0; at < row.length && (at == 0 || !is_decided(tile));
         at += piece.length) {
      piece.data = row.data + at * input_size_;
      piece.length = std::min(std::max(first_piece_terms, taken + at), row.length - at);
      accumulator_.add_all(piece);
    }
  }

  void take_steps(const Odometer<ReduceAxis>& tile, std::int64_t first, std::int64_t last) {
    accumulator_.start(reader_.start(tile));
    if constexpr (requires { &Accumulator::total_into; }) {
      if (tiling_.stores_once) accumulator_.total_into(writer_.place_of(tile->output));
    }
    Odometer step(tiling_.steps, first);
    for (std::int64_t s = first; s < last; ++s, step.advance()) {
      if (decided_tile_ != nullptr && s > first && is_decided(tile)) return;
      const Panel& panel = reader_.read(step);
      if (decided_tile_ != nullptr && tiling_.loop == Loop::all && panel.rows == 1) {
        add_in_pieces(tile, panel, (s - first) * panel.length);
        continue;
      }
      switch (tiling_.loop) {
        case Loop::rows: accumulator_.add_rows(panel); break;
        case Loop::all: accumulator_.add_all(panel); break;
        case Loop::tiny_rows:
          if constexpr (requires { &Accumulator::add_tiny_rows; })
            accumulator_.add_tiny_rows(panel);
          break;
        case Loop::columns:
        case Loop::transposed:
        case Loop::gathered: accumulator_.add_columns(panel); break;
      }
    }
  }

  const Tiling& tiling_;
  std::atomic<bool>* needs_fallback_;
  std::atomic<std::int64_t>* decided_tile_;  ///< Null unless the recipe short-circuits.
  bool is_split_;
  int input_size_;
  std::byte* saved_;
  std::int64_t slot_bytes_;
  Accumulator accumulator_;
  PanelReader reader_;
  OutputScatter scatter_;
  ResultWriter writer_;
  std::optional<LaneMap> lane_map_;
};

template <class Accumulator>
void run_with(const Run& run, const Team& team) {
  const Partition& partition = run.schedule.partition;
  const std::int64_t worker_bytes = Worker<Accumulator>::scratch_bytes(run);
  const std::int64_t slot_bytes =
      Accumulator::state_bytes(run.plan.recipe, run.schedule.tiling.most_lanes());
  const Scratch scratch(team.size() * worker_bytes + partition.saved_parts() * slot_bytes);
  partition.run(team, [&](int member) {
    return Worker<Accumulator>(run, Arena(scratch.data() + member * worker_bytes),
                               scratch.data() + team.size() * worker_bytes, slot_bytes);
  });
}

void run_schedule(const Run& run, const Team& team) {
  switch (run.schedule.accumulator) {
    case AccumulatorKind::cascade: return run_with<CascadeAccumulator>(run, team);
    case AccumulatorKind::min_max: return run_with<MinMaxAccumulator>(run, team);
    case AccumulatorKind::arg: return run_with<ArgAccumulator>(run, team);
    case AccumulatorKind::compensated_sum: return run_with<CompensatedSum>(run, team);
    case AccumulatorKind::exact_fallback: return run_with<ExactFallback>(run, team);
  }
}

AccumulatorKind accumulator_for(const Recipe& recipe) {
  if (recipe.exact) return AccumulatorKind::compensated_sum;
  if (recipe.needs_position()) return AccumulatorKind::arg;
  return recipe.compares() && recipe.results() == 2 ? AccumulatorKind::min_max
                                                    : AccumulatorKind::cascade;
}

Reading reading_for(const Recipe& recipe, AccumulatorKind kind) {
  if (kind == AccumulatorKind::exact_fallback) return {true, 0, ExactFallback::max_width};
  if (recipe.exact) return {!CompensatedSum::reads_input(recipe), 0};
  const Fold* const fold = CascadeAccumulator::input_fold(recipe);
  if (fold == nullptr) return {true, 0};
  return {false, kind == AccumulatorKind::arg && fold->longest_in_strips > 0
                     ? max_short_row
                     : fold->longest_in_strips};
}

/// One output of one row in the cache is a single panel, which needs no schedule.
bool is_one_row(const ReducePlan& plan, const Team& team) {
  const Recipe& recipe = plan.recipe;
  const bool is_one_panel = plan.terms() <= max_row_length ||
                            (team.size() == 1 && !recipe.short_circuits() &&
                             plan.terms() * size_of(recipe.input) <= Lookahead::cached_bytes);
  return plan.kind == ReduceKind::rows && plan.reduced.size() == 1 && plan.outputs() == 1 &&
         is_one_panel && !recipe.exact && facts(recipe.combine).words == 1 &&
         CascadeAccumulator::input_fold(recipe) != nullptr;
}

void run_one_row(const ReducePlan& plan, std::byte* destination, const std::byte* source) {
  constexpr std::int64_t bytes =
      CascadeAccumulator::one_word_bytes(CascadeAccumulator::max_levels, 1) +
      ResultWriter::scratch_bytes(1);
  alignas(cache_line) std::array<std::byte, bytes> scratch;
  Arena arena(scratch.data());
  CascadeAccumulator totals(plan.recipe, arena, 1);
  OutputScatter scatter(plan, destination, false, arena);
  totals.start(1);
  totals.add_all({source + plan.source_offset, source + plan.source_end, 1, plan.terms(), 0});
  totals.finish(ResultWriter(plan, scatter, arena, 1), 0);
}

void run_stages(const ReducePlan& plan, std::byte* destination, const std::byte* source,
                const Team& team, bool streams) {
  if (is_one_row(plan, team)) return run_one_row(plan, destination, source);
  std::atomic<bool> needs_fallback = false;
  {
    const ReduceSchedule schedule(plan, team);
    // The second stage of an exact sum reads the results back, so they stay in the cache.
    run_schedule(
        {plan, schedule, destination, source, streams && !plan.recipe.exact, &needs_fallback},
        team);
  }
  if (!needs_fallback) return;
  const ReduceSchedule fallback(plan, team, AccumulatorKind::exact_fallback);
  run_schedule({plan, fallback, destination, source}, team);
}

/// Reduces the start of the one output's first row, on this thread. True if that is the result.
/// It is not inlined, so that only such a call has a second plan on its stack.
[[gnu::noinline]] bool is_decided_by_head(const ReducePlan& plan, std::byte* destination,
                                          const std::byte* source) {
  ReducePlan head = plan;
  ReduceAxis row = plan.reduced.back();
  row.extent = std::min(row.extent, std::max(first_piece_terms, plan.terms() / head_fraction));
  head.reduced.truncate(0);
  head.reduced.push_back(row);
  run_stages(head, destination, source, Team({}, 1), false);
  const bool is_true = destination[plan.destination_offset] != std::byte{0};
  return is_true != facts(plan.recipe.combine).finds_minimum;
}

}  // namespace

ReduceSchedule::ReduceSchedule(const ReducePlan& plan, const Team& team)
    : ReduceSchedule(plan, team, accumulator_for(plan.recipe)) {}

ReduceSchedule::ReduceSchedule(const ReducePlan& plan, const Team& team, AccumulatorKind kind)
    : accumulator(kind),
      reading(reading_for(plan.recipe, kind)),
      tiling(plan, reading, team.jobs_wanted()),
      partition(volume(tiling.tiles), volume(tiling.steps), team) {}

void run_reduce(const ReducePlan& plan, std::byte* destination, const std::byte* source,
                const Team& team, bool streams) {
  if (team.size() > 1 && plan.recipe.short_circuits() && plan.kind == ReduceKind::rows &&
      plan.outputs() == 1 && is_decided_by_head(plan, destination, source))
    return;
  run_stages(plan, destination, source, team, streams);
}

std::string explain_schedule(const ReducePlan& plan, const Team& team) {
  constexpr std::array accumulator_names{"cascade", "min and max", "best position",
                                         "compensated sum", "exact fallback"};
  if (plan.outputs() == 0) return "no outputs";
  if (is_one_row(plan, team)) return "loop: one row";
  const ReduceSchedule schedule(plan, team);
  const Tiling& tiling = schedule.tiling;
  return concat("loop: ", tiling.interleaved ? "interleaved " : "",
                loop_names[static_cast<std::size_t>(tiling.loop)],
                schedule.reading.converts ? ", converted" : "", ", into ",
                accumulator_names[static_cast<std::size_t>(schedule.accumulator)],
                "; lanes=", tiling.most_lanes(), " ", to_string(schedule.partition),
                " prefetch=", tiling.ahead);
}

}  // namespace flipfold::detail::cpu
