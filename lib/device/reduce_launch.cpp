// The passes of a built-in reduction, and the geometry of kernels/reduce.cl, whose head explains
// packs, slots, steps, teams and parts.
#include <algorithm>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "core/text.hpp"
#include "device/arrays.hpp"
#include "device/launch.hpp"
#include "device/macros.hpp"
#include "device/partition.hpp"
#include "device/reduce_pack.hpp"
#include "device/results.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// Enough for a vector of the narrowest elements.
constexpr int rows_in_a_loop = 64;
/// What a thread passes up its team's tree at once, which bounds the tree's local memory.
constexpr std::int64_t max_bundle_bytes = 32;
constexpr int most_sided_batch = 4;

/// As many of a slot's totals as there is room for, and as divide it evenly.
int choose_bundle(const ReduceVariant& variant, const Traits& traits) {
  if (!variant.teams || variant.members_adjacent || !traits.is_gpu()) return 1;
  const std::int64_t room = std::min(max_bundle_bytes, traits.local_bytes / variant.config.block);
  int bundle = std::max(1, static_cast<int>(room / variant.op.state_size()));
  while (variant.pack.outputs() % bundle != 0) --bundle;
  return bundle;
}

Launch launch_for_pass(const ReducePlan& plan, const Pass& pass, const Operator& op,
                       const Operands& operands, const Traits& traits) {
  ReduceVariant variant{
      {.config = {.block = block_for(traits, operands.knobs)}, .op = op, .merging = pass.merging}};
  variant.kept_rank = pass.kept.size();
  variant.reduced_rank = pass.reduced.size();
  LaunchConfig& config = variant.config;
  variant.row_by_row =
      config.block == 1 && !traits.is_gpu() && pass.kind == ReduceKind::short_rows &&
      pass.reduced.size() == 1 && pass.kept.back().source == volume(pass.reduced) * pass.size &&
      results_are_dense(plan, op) && !pass.merging && !op.exact && op.results() == 1 &&
      (op.recipe().compares() || facts(op.combine).words == 1) && !op.selection.any() &&
      !op.with_indices;
  variant.pack = choose_pack(pass, config, traits.defaults);
  if (!pass.merging && traits.is_gpu() && !op.has_sides() &&
      needs_tiles(plan, pass, op, variant.pack, traits.defaults)) {
    if (auto tiled = tile_reduce_launch(plan, op, operands, traits)) return *tiled;
  }
  if (variant.row_by_row) variant.pack.outer = rows_in_a_loop;
  variant.in_alignment =
      traits.defaults.aligns_packs ? alignment_of(pass, variant.pack) : access_bytes(pass.size);
  const std::int64_t pack = std::int64_t{variant.pack.elements()} * pass.size;
  const PassArrays arrays(plan, operands, pass.merging);
  if (arrays.masked()) {
    variant.mask =
        side_pack(pass, variant.pack, &ReduceAxis::mask, 1, arrays.mask_offset(), traits.defaults);
  }
  if (arrays.weighted()) {
    variant.weights = side_pack(pass, variant.pack, &ReduceAxis::second, pass.size,
                                arrays.weights_offset(), traits.defaults);
  }
  choose_items(config, pass.merging ? traits.defaults.merge_items : traits.defaults.reduce_items,
               pack, operands.knobs, traits);
  // A batch has its sides in registers too.
  if (arrays.masked() || arrays.weighted()) config.batch = std::min(config.batch, most_sided_batch);
  const ReduceAxes slots = slots_of(pass, variant.pack);
  const ReduceAxes steps = steps_of(pass, variant.pack);
  // In an exact sum, merging two states costs more than adding a term, so an output gets one lane.
  variant.folded =
      (traits.defaults.folds_packs && config.items * variant.pack.reduced <= max_lane_terms) ||
      (op.exact && variant.pack.outer > 1 && volume(steps) == 1);
  variant.key_lanes = traits.is_gpu() && op.has_short_keys() && variant.folded && !pass.merging &&
                      positions_rise(pass);

  variant.members_adjacent = steps_are_adjacent(slots, steps);
  const WorkPartition partition =
      partition_work({.slots = volume(slots),
                      .steps = volume(steps),
                      .threads = config.block,
                      .items = config.items,
                      .item_bytes = pack,
                      .step_terms = variant.folded ? variant.pack.reduced : 1,
                      .members_adjacent = variant.members_adjacent,
                      .merging = pass.merging},
                     operands.knobs, traits);
  variant.teams = partition.team > 1;
  variant.members_adjacent =
      (variant.members_adjacent || (traits.is_gpu() && partition.team == config.block)) &&
      variant.teams;
  variant.single_step = config.batch > 1 && volume(steps) == 1;
  variant.bundle = choose_bundle(variant, traits);
  variant.output_mode =
      choose_output_mode(plan, op, partition.parts, config.block,
                         std::int64_t{config.block} * variant.bundle * op.state_size(), traits);
  if (traits.is_gpu() && variant.folded) {
    variant.out_alignment =
        results_alignment(plan, pass, op, variant.pack, operands.destination.offset);
  }
  const std::int64_t groups = partition.groups();

  choose_bands(config, pack, volume(steps) == 1 ? partition.rounds : volume(steps), traits);
  config.wide_index =
      std::max({reach(pass.kept, &ReduceAxis::source) + reach(pass.reduced, &ReduceAxis::source),
                reach(plan.result, &ResultAxis::destination) + std::abs(plan.pair_stride),
                arrays.reach(), volume(pass.reduced), groups}) >= traits.narrow_index_limit;

  Lookahead walk(pack);
  walk.add(steps);
  walk.add(slots);

  Arguments arguments(config.wide_index);
  add_results(arguments, plan, operands, partition.parts, config.block);
  arguments.add_i64("source_offset", pass.source_offset);
  arrays.add_offsets(arguments);
  arguments.add_i64("ahead", walk.distance());  // From a pack to the one to prefetch.
  arguments.add_index("slots", volume(slots));
  arguments.add_index("steps", volume(steps));
  partition.add_to(arguments);
  // Of the innermost axes, in elements.
  arguments.add_index("kept_extent", pass.kept.back().extent);
  arguments.add_index("reduced_extent", pass.reduced.back().extent);
  arguments.add_index("position_step", pass.reduced.back().position);
  if (arrays.masked() && !variant.mask.dense) {
    arguments.add_index("mask_across", pass.kept.back().mask);
    arguments.add_index("mask_along", pass.reduced.back().mask);
  }
  if (arrays.weighted() && !variant.weights.dense) {
    arguments.add_index("weights_across", pass.kept.back().second);
    arguments.add_index("weights_along", pass.reduced.back().second);
  }
  arrays.add_axes(arguments, "SlotAxis", "slot_axes", slots, {"output", &ReduceAxis::output});
  arrays.add_axes(arguments, "StepAxis", "step_axes", steps, {"position", &ReduceAxis::position});

  Launch launch = make_launch(variant, groups, arguments, traits);
  arrays.add_buffers(launch);
  launch.thread_steps = ceil_div(std::min(volume(steps), partition.part_steps), partition.team);
  add_scratch(launch, variant.output_mode.last_group_merges, partition.parts,
              plan.outputs() * op.state_size());
  return launch;
}

Pass first_pass(const ReducePlan& plan, const Operands& operands) {
  return {plan.kind,
          plan.kept,
          plan.reduced,
          operands.source.offset + plan.source.offset,
          size_of(plan.recipe.input),
          false};
}

Pass merging_pass(std::int64_t parts, std::int64_t outputs, int size, const Traits& traits) {
  Pass pass{ReduceKind::general, {}, {}, 0, size, true};
  pass.kept.push_back(kept_axis(outputs, outputs == 1 ? 0 : size, 1));
  pass.reduced.push_back(reduced_axis(parts, outputs * size, 0));
  pass.kind = classify(pass.kept, pass.reduced, size);
  // Narrow columns would all go to one group.
  if (traits.is_gpu() && pass.kind == ReduceKind::narrow_columns) pass.kind = ReduceKind::columns;
  return pass;
}

void check_support(const Recipe& recipe, const DeviceInfo& device) {
  const bool only_compares = recipe.compares() && key_encoding(recipe, false).direct;
  const bool integer_mean = recipe.finish != Finish::none && !is_float(recipe.input);
  if (recipe.exact && !device.has_subnormals && recipe.input != DType::f64) {
    throw Unsupported(concat("an exact sum needs subnormals, which ", device.id, " (", device.name,
                             ") flushes to zero"));
  }
  if (!device.has_f64 &&
      (integer_mean || recipe.exact || (recipe.work == DType::f64 && !only_compares))) {
    throw Unsupported(
        concat("this reduction works in f64, which ", device.id, " (", device.name, ") lacks"));
  }
}

}  // namespace

void add_reduce_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                         const Operands& operands, const Traits& traits) {
  const Recipe& recipe = plan.recipe;
  check_support(recipe, traits.info);
  const std::int64_t outputs = plan.outputs();
  if (outputs == 0) return;

  const bool wide_position = recipe.needs_position() && (size_of(recipe.work) == 8 ||
                                                         plan.terms() >= traits.narrow_index_limit);
  const Operator op(recipe, wide_position);
  if (recipe.batch_invariant) {
    add_invariant_launches(launches, plan, op, operands, traits);
  } else if (recipe.selection.segmented) {
    add_segments_launches(launches, plan, op, operands, traits);
  } else {
    add_passes(launches, outputs * op.state_size(), [&](std::int64_t parts) {
      return launch_for_pass(plan,
                             parts == 0 ? first_pass(plan, operands)
                                        : merging_pass(parts, outputs, op.state_size(), traits),
                             op, operands, traits);
    });
  }
  if (recipe.exact && !recipe.unrounded)
    add_exact_fallback_launches(launches, plan, op, operands, traits);
}

std::string describe(Macros& out, const ReduceVariant& reduce) {
  out.define("IN_ALIGNMENT", reduce.in_alignment);
  out.define("OUT_ALIGNMENT", reduce.out_alignment);
  out.define("LoadWord", unsigned_name(std::min(reduce.in_alignment, 4)));
  out.define("BUNDLE", reduce.bundle);
  out.define("ROW_BY_ROW", reduce.row_by_row);
  out.define("DENSE_MASK", reduce.mask.dense);
  out.define("MASK_ALIGNMENT", reduce.mask.alignment);
  out.define("MaskWord", unsigned_name(std::clamp(reduce.mask.alignment, 1, 4)));
  out.define("DENSE_WEIGHTS", reduce.weights.dense);
  out.define("WEIGHTS_ALIGNMENT", reduce.weights.alignment);
  out.define("WeightsWord", unsigned_name(std::clamp(reduce.weights.alignment, 1, 4)));
  return concat(describe(out, reduce, reduce.pack), kernel_text::side_packs_cl,
                kernel_text::reduce_cl);
}

}  // namespace flipfold::detail::device
