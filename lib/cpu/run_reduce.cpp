#include "cpu/run_reduce.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <type_traits>
#include <utility>

#include "core/lookahead.hpp"
#include "cpu/exact/unrounded_sum.hpp"
#include "cpu/invariant/run_invariant.hpp"
#include "cpu/reduce/panel_reader.hpp"
#include "cpu/run_segments.hpp"
#include "cpu/runtime/partition.hpp"
#include "cpu/segments/offsets.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A long row that may be decided early is read in pieces, each as long as all before it together.
constexpr std::int64_t first_piece_terms = 1024;
/// Before other threads are woken for such a row, the caller looks at this fraction of it.
constexpr std::int64_t head_fraction = 512;

/// All that the CPU decides before it reads an element, and what its threads then share.
struct Schedule {
  Schedule(const ReducePlan& plan, const Reading& reading, const Team& team)
      : tiling(plan, reading, team.jobs_wanted()),
        partition(volume(tiling.tiles), volume(tiling.steps), team) {}

  Tiling tiling;
  Partition partition;
  /// The first output of the tile that was last found decided, so that its other parts can stop.
  mutable std::atomic<std::int64_t> decided_tile = -1;
};

/// One thread's side of a Partition: it reads panels into an accumulator, and writes the results.
template <class Accumulator>
class Worker {
 public:
  static std::int64_t scratch_bytes(const Run& run, const Tiling& tiling) {
    const std::int64_t width = tiling.most_lanes();
    return TileTotals<Accumulator>::scratch_bytes(run, width) +
           PanelReader::scratch_bytes(run.plan.recipe, width) +
           (tiling.interleaved ? LaneMap::scratch_bytes(run.plan.recipe, width) : 0);
  }

  /// `saved` has a slot of `slot_bytes` for each part.
  Worker(const Run& run, const Schedule& schedule, Arena arena, std::byte* saved,
         std::int64_t slot_bytes)
      : tiling_(schedule.tiling),
        decided_tile_(run.plan.recipe.short_circuits() ? &schedule.decided_tile : nullptr),
        is_split_(schedule.partition.parts > 1),
        terms_(run.plan.terms()),
        saved_(saved),
        slot_bytes_(slot_bytes),
        totals_(run, arena, tiling_.most_lanes()),
        reader_(run.plan, tiling_, run.reading, run.arrays, arena),
        input_size_(size_of(run.plan.recipe.input)) {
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
  bool should_process(const Odometer<ReduceAxis>& tile) {
    return totals_.are_wanted(tile->output, tiling_.lanes(tile));
  }

  void finish(const Odometer<ReduceAxis>& tile) {
    if constexpr (requires { &Accumulator::deinterleave; }) {
      if (lane_map_) accumulator_.deinterleave(*lane_map_, tiling_.outputs(tile));
    }
    totals_.finish(tile->output, {terms_});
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
    for (std::int64_t at = 0, count = 0; at < row.length && (at == 0 || !is_decided(tile));
         at += count) {
      count = std::min(std::max(first_piece_terms, taken + at), row.length - at);
      accumulator_.add_all(row.some_columns(at, count, input_size_));
    }
  }

  void take_steps(const Odometer<ReduceAxis>& tile, std::int64_t first, std::int64_t last) {
    accumulator_.start(reader_.start(tile));
    if constexpr (requires { &Accumulator::total_into; }) {
      if (tiling_.stores_once) accumulator_.total_into(totals_.writer().place_of(tile->output));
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
  std::atomic<std::int64_t>* decided_tile_;  ///< Null unless the recipe short-circuits.
  bool is_split_;
  std::int64_t terms_;
  std::byte* saved_;
  std::int64_t slot_bytes_;
  TileTotals<Accumulator> totals_;
  Accumulator& accumulator_ = totals_.accumulator;
  PanelReader reader_;
  int input_size_;
  std::optional<LaneMap> lane_map_;
};

template <class Accumulator>
void run_with(const Run& run, const Team& team) {
  const Schedule schedule(run.plan, run.reading, team);
  const std::int64_t worker_bytes = Worker<Accumulator>::scratch_bytes(run, schedule.tiling);
  const std::int64_t slot_bytes =
      Accumulator::state_bytes(run.plan.recipe, schedule.tiling.most_lanes());
  const Scratch scratch(team.size() * worker_bytes + schedule.partition.saved_parts() * slot_bytes);
  schedule.partition.run(team, [&](int member) {
    return Worker<Accumulator>(run, schedule, Arena(scratch.data() + member * worker_bytes),
                               scratch.data() + team.size() * worker_bytes, slot_bytes);
  });
}

void run_pass(const Run& run, AccumulatorKind kind, const Team& team) {
  if (run.plan.recipe.selection.segmented) return run_segments(run, kind, team);
  if (kind == AccumulatorKind::min_max) return run_with<MinMaxAccumulator>(run, team);
  with_accumulator(kind, run.reading, [&]<class Accumulator>(std::type_identity<Accumulator>) {
    run_with<Accumulator>(run, team);
  });
}

/// One output of one row in the cache is a single panel, which needs no schedule.
bool is_one_row(const ReducePlan& plan, const Reading& reading, const Team& team) {
  const Recipe& recipe = plan.recipe;
  const bool is_one_panel = plan.terms() <= max_row_length ||
                            (team.size() == 1 && !recipe.short_circuits() &&
                             plan.terms() * size_of(recipe.input) <= Lookahead::cached_bytes);
  return plan.kind == ReduceKind::rows && plan.reduced.size() == 1 && plan.outputs() == 1 &&
         is_one_panel && !recipe.exact && facts(recipe.combine).words == 1 && !reading.converts &&
         !recipe.selection.any();
}

void run_one_row(const ReducePlan& plan, const Reading& reading, const Arrays& arrays) {
  constexpr std::int64_t bytes =
      CascadeAccumulator::one_word_bytes(CascadeAccumulator::max_levels, 1) +
      ResultWriter::scratch_bytes(1);
  alignas(cache_line) std::array<std::byte, bytes> scratch;
  Arena arena(scratch.data());
  CascadeAccumulator totals(plan.recipe, reading, arena, 1);
  OutputScatter scatter(plan, arrays.destination, false, arena);
  totals.start(1);
  totals.add_all(
      {arrays.source + plan.source.offset, arrays.source + plan.source.end, 1, plan.terms(), 0});
  totals.finish(ResultWriter(plan, scatter, arena, 1), 0);
}

[[gnu::noinline]] void run_unrounded(ReducePlan plan, const Arrays& arrays, const Team& team) {
  SharedTotals totals(*arrays.totals, plan.result, std::exchange(plan.destination_offset, 0));
  Reading reading = reading_for(plan.recipe, AccumulatorKind::compensated_sum);
  reading.least_rows = UnroundedSum::least_rows;
  const Run run{.plan = plan, .reading = reading, .arrays = arrays, .totals = &totals};
  reading.watches_selection ? run_with<Watched<UnroundedSum>>(run, team)
                            : run_with<UnroundedSum>(run, team);
}

void run_stages(const ReducePlan& plan, const Arrays& arrays, const Team& team, bool streams,
                const ReducePlan* indices_plan = nullptr) {
  const AccumulatorKind kind = accumulator_for(plan.recipe);
  const Reading reading = reading_for(plan.recipe, kind);
  if (is_one_row(plan, reading, team)) return run_one_row(plan, reading, arrays);
  std::atomic<bool> needs_fallback = false;
  // The second stage of an exact sum reads the results back, so they stay in the cache.
  run_pass({plan, reading, arrays, indices_plan, streams && !plan.recipe.exact, &needs_fallback},
           kind, team);
  if (!needs_fallback) return;
  run_pass({plan, reading_for(plan.recipe, AccumulatorKind::exact_fallback), arrays},
           AccumulatorKind::exact_fallback, team);
}

// These are not inlined, so that only a call that needs a second plan has one on its stack.

/// Reduces the start of the one output's first row, on this thread. True if that is the result.
[[gnu::noinline]] bool is_decided_by_head(const ReducePlan& plan, const Arrays& arrays) {
  ReducePlan head = plan;
  ReduceAxis row = plan.reduced.back();
  row.extent = std::min(row.extent, std::max(first_piece_terms, plan.terms() / head_fraction));
  head.reduced.truncate(0);
  head.reduced.push_back(row);
  run_stages(head, arrays, Team({}, 1), false);
  const bool is_true = arrays.destination[plan.destination_offset] != std::byte{0};
  return is_true != facts(plan.recipe.combine).finds_minimum;
}

[[gnu::noinline]] void run_with_indices(const ReducePlan& plan, const Arrays& arrays,
                                        const Team& team, bool streams) {
  ReducePlan indices = plan;
  indices.recipe.output = DType::i64;
  indices.destination_offset = plan.indices_offset;
  for (ResultAxis& axis : indices.result) axis.destination = axis.indices;
  run_stages(plan, arrays, team, streams, &indices);
}

/// No one element can stand in for a term of both the least and the greatest.
[[gnu::noinline]] void run_each_extreme(const ReducePlan& plan, const Arrays& arrays,
                                        const Team& team) {
  ReducePlan side = plan;
  for (const Combine combine : {Combine::min, Combine::max}) {
    side.recipe.combine = combine;
    run_stages(side, arrays, team, false);
    side.destination_offset += plan.pair_stride;
  }
}

/// No square of an f32 leaves the range of f64, and the CPU adds those faster than it could scale.
[[gnu::noinline]] ReducePlan with_squares_in_f64(ReducePlan plan) {
  plan.recipe.combine = Combine::add;
  plan.recipe.map = Map::square;
  plan.recipe.work = DType::f64;
  return plan;
}

bool is_narrow_norm(const Recipe& recipe) {
  return recipe.combine == Combine::norm && recipe.input != DType::f64;
}

}  // namespace

void run_reduce(const ReducePlan& plan, const Arrays& arrays, const Team& team, bool streams) {
  const Recipe& recipe = plan.recipe;
  if (is_narrow_norm(recipe)) return run_reduce(with_squares_in_f64(plan), arrays, team, streams);
  if (recipe.selection.segmented)
    check_offsets({arrays.offsets, plan.segments.stride}, plan.segments.count + 1, plan.terms(),
                  team);
  if (plan.outputs() == 0) return;
  if (recipe.unrounded) return run_unrounded(plan, arrays, team);
  if (recipe.batch_invariant) return run_invariant(plan, arrays, team, streams);
  if (recipe.with_indices) return run_with_indices(plan, arrays, team, streams);
  if (recipe.combine == Combine::minmax && (recipe.selection.masked || recipe.selection.segmented))
    return run_each_extreme(plan, arrays, team);
  if (team.size() > 1 && recipe.short_circuits() && plan.kind == ReduceKind::rows &&
      plan.outputs() == 1 && !recipe.selection.segmented && is_decided_by_head(plan, arrays))
    return;
  run_stages(plan, arrays, team, streams);
}

std::string explain_schedule(const ReducePlan& plan, const Team& team) {
  if (plan.outputs() == 0) return "no outputs";
  if (is_narrow_norm(plan.recipe)) return explain_schedule(with_squares_in_f64(plan), team);
  if (plan.recipe.batch_invariant) return explain_invariant(plan, team);
  const AccumulatorKind kind = accumulator_for(plan.recipe);
  const Reading reading = reading_for(plan.recipe, kind);
  if (plan.recipe.selection.segmented) return explain_segments(plan, reading);
  if (is_one_row(plan, reading, team)) return "loop: one row";
  const Schedule schedule(plan, reading, team);
  const Tiling& tiling = schedule.tiling;
  return concat("loop: ", tiling.interleaved ? "interleaved " : "",
                loop_names[static_cast<std::size_t>(tiling.loop)],
                reading.converts ? ", converted" : "", reading.stages ? ", staged" : "", ", into ",
                accumulator_names[static_cast<std::size_t>(kind)], "; lanes=", tiling.most_lanes(),
                " ", to_string(schedule.partition), " prefetch=", tiling.ahead);
}

}  // namespace flipfold::detail::cpu
