// The passes of a built-in reduction, and the geometry of kernels/reduce.cl, whose head explains
// packs, slots, steps, teams and parts.
#include <algorithm>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "core/text.hpp"
#include "device/launch.hpp"
#include "device/reduce_pack.hpp"
#include "device/results.hpp"
#include "device/shares.hpp"

namespace flipfold::detail::device {
namespace {

/// Enough for a vector of the narrowest elements.
constexpr int rows_in_a_loop = 64;
/// What a thread passes up its team's tree at once, which bounds the tree's local memory.
constexpr std::int64_t max_bundle_bytes = 32;

/// As many of a slot's totals as there is room for, and as divide it evenly.
int choose_bundle(const ReduceVariant& variant, const Traits& traits) {
  if (!variant.teams || variant.members_adjacent || !traits.is_gpu()) return 1;
  const std::int64_t room = std::min(max_bundle_bytes, traits.local_bytes / variant.shaping.block);
  int bundle = std::max(1, static_cast<int>(room / variant.op.total_size()));
  while (variant.pack.outputs() % bundle != 0) --bundle;
  return bundle;
}

Launch choose_launch(const ReducePlan& plan, const Pass& pass, const Operator& op,
                     const Operands& operands, const Traits& traits) {
  ReduceVariant variant{.shaping = {.block = block_for(traits, operands.knobs)},
                        .op = op,
                        .pack = {},
                        .kept_rank = pass.kept.size(),
                        .reduced_rank = pass.reduced.size(),
                        .merging = pass.merging};
  Shaping& shaping = variant.shaping;
  variant.row_by_row =
      shaping.block == 1 && !traits.is_gpu() && pass.kind == ReduceKind::short_rows &&
      pass.reduced.size() == 1 && pass.kept.back().in == volume(pass.reduced) * pass.size &&
      results_are_dense(plan, op) && !pass.merging && !op.exact && op.combine != Combine::minmax;
  variant.pack = choose_pack(pass, shaping, traits.defaults);
  if (!pass.merging && traits.is_gpu() &&
      needs_tiles(plan, pass, op, variant.pack, traits.defaults)) {
    if (auto tiled = tile_reduce_launch(plan, op, operands, traits)) return *tiled;
  }
  if (variant.row_by_row) variant.pack.outer = rows_in_a_loop;
  variant.in_alignment =
      traits.defaults.aligns_packs ? alignment_of(pass, variant.pack) : access_bytes(pass.size);
  const std::int64_t pack = std::int64_t{variant.pack.elements()} * pass.size;
  choose_items(shaping, pass.merging ? traits.defaults.merge_items : traits.defaults.reduce_items,
               pack, operands.knobs, traits);
  const Axes slots = slots_of(pass, variant.pack);
  const Axes steps = steps_of(pass, variant.pack);
  // To join two estimates costs more than to add a term to one.
  variant.folded =
      (traits.defaults.folds_packs && shaping.items * variant.pack.reduced <= max_lane_terms) ||
      (op.exact && variant.pack.outer > 1 && volume(steps) == 1);
  variant.key_lanes = traits.is_gpu() && op.has_short_keys() && variant.folded && !pass.merging &&
                      positions_rise(pass);

  variant.members_adjacent = steps_are_adjacent(slots, steps);
  const Shares shares = share({.slots = volume(slots),
                               .steps = volume(steps),
                               .threads = shaping.block,
                               .items = shaping.items,
                               .item_bytes = pack,
                               .step_terms = variant.folded ? variant.pack.reduced : 1,
                               .members_adjacent = variant.members_adjacent,
                               .merging = pass.merging},
                              operands.knobs, traits);
  variant.teams = shares.team > 1;
  variant.members_adjacent =
      (variant.members_adjacent || (traits.is_gpu() && shares.team == shaping.block)) &&
      variant.teams;
  variant.single_step = shaping.batch > 1 && volume(steps) == 1;
  variant.bundle = choose_bundle(variant, traits);
  variant.ending =
      choose_ending(plan, op, shares.parts, shaping.block,
                    std::int64_t{shaping.block} * variant.bundle * op.total_size(), traits);
  if (traits.is_gpu() && variant.folded) {
    variant.out_alignment =
        results_alignment(plan, pass, op, variant.pack, operands.destination.offset);
  }
  const std::int64_t groups = shares.groups();

  choose_bands(shaping, pack, volume(steps) == 1 ? shares.rounds : volume(steps), traits);
  shaping.wide_index = std::max({reach(pass.kept, &Axis::in) + reach(pass.reduced, &Axis::in),
                                 reach(plan.result, &Axis::out) + std::abs(plan.pair_stride),
                                 volume(pass.reduced), groups}) >= traits.narrow_index_limit;

  Lookahead walk(pack);
  walk.add(steps);
  walk.add(slots);

  Arguments arguments(shaping.wide_index);
  add_results(arguments, plan, operands, shares.parts, shaping.block);
  arguments.add_64_bits(static_cast<std::uint64_t>(pass.in_offset));
  arguments.add_64_bits(static_cast<std::uint64_t>(walk.distance()));
  for (const std::int64_t index : {std::int64_t{0}, volume(slots), volume(steps)})
    arguments.add_index(index);
  shares.add_to(arguments);
  for (const std::int64_t index :
       {pass.kept.back().extent, pass.reduced.back().extent, pass.reduced.back().out}) {
    arguments.add_index(index);
  }
  arguments.add_axes(slots);
  arguments.add_axes(steps);
  shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  Launch launch{variant, groups, grid_for(groups, traits), arguments};
  launch.thread_steps = ceil_div(std::min(volume(steps), shares.part_steps), shares.team);
  add_scratch(launch, variant.ending.last_group_merges, shares.parts,
              plan.outputs() * op.total_size());
  return launch;
}

void check_support(const Recipe& recipe, const DeviceInfo& device) {
  const bool only_compares = recipe.ordered() && keying(recipe, false).direct;
  const bool integer_mean = recipe.divide && !is_float(recipe.input);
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

  const bool wide_position =
      recipe.indexed() && (size_of(recipe.work) == 8 || plan.terms() >= traits.narrow_index_limit);
  const Operator op{recipe.input,  recipe.map,    recipe.work,  recipe.combine,
                    recipe.output, recipe.divide, recipe.exact, wide_position};
  Pass pass{plan.kind,
            plan.kept,
            plan.reduced,
            operands.source.offset + plan.in_offset,
            size_of(recipe.input),
            false};
  for (Store input = Store::source;; input = launches.back().output) {
    Launch& launch = launches.emplace_back(choose_launch(plan, pass, op, operands, traits));
    launch.input = input;
    const std::int64_t scratch = launch.scratch_bytes;
    if (scratch == 0) break;
    launch.output = totals_after(input);

    // The totals lie as a dense [parts][outputs].
    const int size = op.total_size();
    pass = {ReduceKind::general, {}, {}, 0, size, true};
    pass.kept.push_back({outputs, outputs == 1 ? 0 : size, 1});
    pass.reduced.push_back({scratch / (outputs * size), outputs * size, 0});
    pass.kind = classify(pass.kept, pass.reduced, size);
    // Narrow columns would all go to one group.
    if (traits.is_gpu() && pass.kind == ReduceKind::narrow_columns) pass.kind = ReduceKind::columns;
  }
  if (recipe.exact) add_recount_launches(launches, plan, op, operands, traits);
}

}  // namespace flipfold::detail::device
