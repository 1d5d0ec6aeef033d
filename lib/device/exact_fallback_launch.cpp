// The geometry of kernels/exact/fallback_by_threads.cl and kernels/exact/fallback_by_groups.cl.
#include <algorithm>

#include "device/arrays.hpp"
#include "device/launch.hpp"
#include "device/macros.hpp"
#include "device/partition.hpp"
#include "device/results.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// What a limb can take before it must be carried.
constexpr std::int64_t max_part_terms = std::int64_t{1} << 28;
/// Fewer terms than this are not worth a part, and a merging pass takes this many sums at a time.
constexpr std::int64_t min_part_terms = 64;
/// The parts' sums stay under 1% of the input, so the input is at least this many times their size.
constexpr std::int64_t input_per_scratch = 128;

/// On a GPU, an output with more terms than this gets whole groups. A thread looks at this many
/// outputs with fewer, and a group's thread loads this many terms at once.
constexpr std::int64_t max_thread_terms = 2048;
constexpr int gpu_batch = 8;

struct Pass {
  ReduceAxes kept;
  ReduceAxes reduced;
  std::int64_t source_offset;
  bool merging;
};

/// One axis, behind enough others of extent 1 for the same kernel to take it.
ReduceAxes padded(const ReduceAxis& axis, int rank) {
  ReduceAxes axes;
  while (axes.size() + 1 < rank) axes.push_back(unit_axis<ReduceAxis>);
  axes.push_back(axis);
  return axes;
}

std::int64_t sum_bytes(const ExactFallbackVariant& variant) {
  return std::int64_t{8} * (variant.limbs() + (variant.op.finish == Finish::divide ? 2 : 1));
}

/// Who takes what. A slot is `width` outputs, and an item is one part of a slot.
struct Split {
  std::int64_t width = 1;
  std::int64_t slots;
  std::int64_t parts = 1;
  std::int64_t rounds = 1;
  std::int64_t groups = 0;
};

Split among_threads(const ReducePlan& plan, const Pass& pass, const ExactFallbackVariant& variant,
                    const Knobs& knobs, const Traits& traits) {
  const std::int64_t terms = volume(pass.reduced);
  const bool rows = steps_are_adjacent(pass.kept, pass.reduced);
  const std::int64_t width = rows && terms > min_part_terms ? 1 : variant.width();
  const std::int64_t slots = ceil_div(plan.outputs(), width);
  const std::int64_t threads = groups_wanted(traits) * variant.config.block;

  std::int64_t parts = ceil_div(terms, min_part_terms);
  if (!pass.merging) {
    const std::int64_t affordable =
        terms * size_of(plan.recipe.input) / (input_per_scratch * sum_bytes(variant));
    parts = std::max(std::min({parts, ceil_div(threads, slots), affordable}),
                     ceil_div(terms, max_part_terms));
  }
  parts = traits.is_gpu() || variant.op.selection.segmented ? 1 : std::max<std::int64_t>(parts, 1);
  const std::int64_t items = slots * parts;
  const std::int64_t most = traits.is_gpu() ? gpu_batch : traits.defaults.reduce_items;
  const std::int64_t rounds = knobs.items_per_thread != 0
                                  ? knobs.items_per_thread
                                  : std::clamp<std::int64_t>(items / threads, 1, most);
  return {width, slots, parts, rounds, ceil_div(items, variant.config.block * rounds)};
}

/// Few groups, since nearly always they only have to start and end.
Split among_groups(const ReducePlan& plan, const Pass& pass, const ExactFallbackVariant& variant,
                   const Traits& traits) {
  const std::int64_t outputs = plan.outputs();
  const std::int64_t each = ceil_div(volume(pass.reduced), variant.config.block);
  const std::int64_t wanted =
      outputs > ticket_counters ? 1 : ceil_div(4 * traits.info.compute_units, outputs);
  const std::int64_t parts = pass.merging || variant.op.selection.segmented
                                 ? 1
                                 : std::max(std::min(wanted, ceil_div(each, min_part_terms)),
                                            ceil_div(each, max_part_terms));
  return {.slots = outputs, .parts = parts, .groups = outputs * parts};
}

Launch launch_for_pass(const ReducePlan& plan, const Pass& pass, ExactFallbackVariant variant,
                       const Operands& operands, const Traits& traits) {
  LaunchConfig& config = variant.config;
  const std::int64_t terms = volume(pass.reduced);
  const bool rows = steps_are_adjacent(pass.kept, pass.reduced);
  const auto [width, slots, parts, rounds, groups] =
      variant.by_groups ? among_groups(plan, pass, variant, traits)
                        : among_threads(plan, pass, variant, operands.knobs, traits);
  const std::int64_t items = slots * parts;
  variant.last_group_merges = variant.by_groups && traits.groups_see_each_other && parts > 1 &&
                              plan.outputs() <= ticket_counters;
  // One kernel serves each pass, so even one that merges has the mask.
  const PassArrays arrays(plan, operands, false);
  config.wide_index =
      std::max({reach(pass.kept, &ReduceAxis::source) + reach(pass.reduced, &ReduceAxis::source),
                reach(plan.result, &ResultAxis::destination), arrays.reach(), terms + parts,
                items}) >= traits.narrow_index_limit;

  const bool striped = config.block > 1;
  Arguments arguments(config.wide_index);
  arguments.add_i64("destination_offset", operands.destination.offset + plan.destination_offset);
  arguments.add_i64("source_offset", pass.source_offset);
  arrays.add_offsets(arguments);
  arguments.add_bytes("init", plan.recipe.init.data(), sizeof plan.recipe.init);
  arguments.add_index("has_init", plan.recipe.has_init);
  arguments.add_index("merging",
                      pass.merging);  // Not a macro, so that one kernel serves each pass.
  arguments.add_index("outputs", plan.outputs());
  arguments.add_index("terms", terms);
  arguments.add_index("width", width);
  arguments.add_index("items", items);
  arguments.add_index("rounds", rounds);
  arguments.add_index("groups", groups);
  arguments.add_index("striped", striped);                 // A slot's parts take its terms in turn.
  arguments.add_index("parts_adjacent", striped && rows);  // They go to neighbouring threads.
  arguments.add_index("part_terms", ceil_div(terms, parts));
  arguments.add_divisor("parts", parts);
  arguments.add_divisor("slots", slots);
  arrays.add_axes(arguments, "KeptAxis", "kept_axes", pass.kept,
                  {"position", &ReduceAxis::position});
  arrays.add_axes(arguments, "ReducedAxis", "reduced_axes", pass.reduced);
  add_result_axes(arguments, plan.result);

  Launch launch = make_launch(variant, groups, arguments, traits);
  if (variant.by_groups) launch.grid = std::min(launch.grid, groups_wanted(traits));
  launch.second = BufferRole::destination;
  arrays.add_buffers(launch);
  add_scratch(launch, variant.last_group_merges, parts, plan.outputs() * sum_bytes(variant));
  return launch;
}

}  // namespace

void add_exact_fallback_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                                 const Operator& op, const Operands& operands,
                                 const Traits& traits) {
  const int items = operands.knobs.items_per_thread;
  const int batch = !traits.is_gpu() ? 1 : items != 0 ? std::min(items, gpu_batch) : gpu_batch;
  const ReduceAxes outputs = output_axes(plan);
  const ExactFallbackVariant variant{
      .config = {.block = block_for(traits, operands.knobs), .batch = batch},
      .op = op,
      .kept_rank = outputs.size(),
      .reduced_rank = plan.reduced.size(),
      .result_rank = plan.result.size(),
      .by_groups = traits.is_gpu() && plan.terms() / plan.segments.count > max_thread_terms};
  const std::int64_t row = plan.outputs() * sum_bytes(variant);
  add_passes(launches, row, [&](std::int64_t parts) {
    const Pass pass =
        parts == 0
            ? Pass{outputs, plan.reduced, operands.source.offset + plan.source.offset, false}
            : Pass{padded(kept_axis(plan.outputs(), sum_bytes(variant), 0), variant.kept_rank),
                   padded(reduced_axis(parts, row, 0), variant.reduced_rank), 0, true};
    return launch_for_pass(plan, pass, variant, operands, traits);
  });
}

std::string describe(Macros& out, const ExactFallbackVariant& fallback) {
  out.define("LIMBS", fallback.limbs());
  out.define("WIDTH", fallback.width());
  out.define("LAST_GROUP_MERGES", fallback.last_group_merges);
  out.define("TOTALS_OFFSET", ticket_counter_bytes);
  const std::string_view arrays = describe_arrays(out, fallback.op, false);
  return concat(arrays, describe_rounding(out, fallback.op), kernel_text::wide_sum_cl,
                kernel_text::fallback_cl,
                fallback.by_groups ? concat(kernel_text::teams_cl, kernel_text::collectives_h,
                                            kernel_text::fallback_by_groups_cl)
                                   : std::string(kernel_text::fallback_by_threads_cl));
}

}  // namespace flipfold::detail::device
