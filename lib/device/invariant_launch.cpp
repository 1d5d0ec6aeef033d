// The geometry of kernels/invariant.cl, whose head explains chunks, steps and lanes. Whatever
// shapes its tree is taken from the device's class, and never from the knobs, the layout or the
// number of outputs.
#include <algorithm>
#include <bit>

#include "device/arrays.hpp"
#include "device/macros.hpp"
#include "device/results.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

constexpr int fan_in = 128;
/// A row of up to this many terms has a kernel of its own.
constexpr std::int64_t most_constant_terms = 32;
constexpr std::int64_t ahead_bytes = 4096;

/// The largest that a pass's tree can be.
struct Tree {
  int team;
  int step;
  int lanes;
  std::int64_t steps;  ///< Of a thread, in one chunk.

  std::int64_t chunk_terms() const { return steps * team * step; }
};

/// A GPU's team is a warp, whose threads each load 16 bytes. A CPU core has its lanes in vectors.
Tree tree_for(int size, const Traits& traits) {
  if (!traits.is_gpu()) return {.team = 1, .step = 128, .lanes = 128, .steps = 256};
  return {.team = power_of_two_up_to(std::min(32, traits.info.max_block_size)),
          .step = 16 / size,
          .lanes = 1,
          .steps = 64};
}

/// The least power of two that holds `count`, or `most` if that is less.
int enough_for(std::int64_t count, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(count, most))));
}

struct Pass {
  ReduceAxes kept;
  ReduceAxes reduced;
  std::int64_t source_offset;
  int size;
  Tree tree;
  bool merging;
};

Pass merging_pass(std::int64_t chunks, std::int64_t outputs, int size) {
  Pass pass{{}, {}, 0, size, {.team = 1, .step = 1, .lanes = 1, .steps = fan_in}, true};
  pass.kept.push_back(kept_axis(outputs, size, 1));
  pass.reduced.push_back(reduced_axis(chunks, outputs * size, 0));
  return pass;
}

InvariantVariant variant_for(const Pass& pass, const Operator& op, const PassArrays& arrays,
                             const Traits& traits) {
  const Tree& tree = pass.tree;
  const std::int64_t terms = volume(pass.reduced);
  const ReduceAxis& along = pass.reduced.back();
  InvariantVariant variant{{.config = {}, .op = op, .merging = pass.merging}};
  variant.kept_rank = pass.kept.size();
  variant.reduced_rank = pass.reduced.size();
  variant.lanes = enough_for(terms, tree.lanes);
  variant.step = tree.lanes == 1 ? tree.step : variant.lanes;
  if (terms <= most_constant_terms && !pass.merging && !op.selection.segmented && !traits.is_gpu())
    variant.terms = static_cast<int>(terms);
  variant.dense = !pass.merging && pass.reduced.size() == 1 && along.source == pass.size &&
                  (!arrays.masked() || along.mask == 1) &&
                  (!arrays.weighted() || along.second == pass.size);
  const bool loads_packs = traits.defaults.aligns_packs && variant.dense && !op.selection.segmented;
  variant.in_alignment = loads_packs
                             ? common_alignment(pass.source_offset, pass.kept, &ReduceAxis::source)
                             : access_bytes(pass.size);
  if (traits.is_gpu()) variant.config.batch = pass.merging ? 8 : 4;
  return variant;
}

Launch launch_for_pass(const ReducePlan& plan, const Pass& pass, const Operator& op,
                       const Operands& operands, const Traits& traits) {
  const PassArrays arrays(plan, operands, pass.merging);
  InvariantVariant variant = variant_for(pass, op, arrays, traits);
  LaunchConfig& config = variant.config;
  const bool is_segmented = op.selection.segmented;
  const std::int64_t terms = volume(pass.reduced);
  const std::int64_t chunk_terms = pass.tree.chunk_terms();
  const std::int64_t chunks =
      is_segmented ? 1 : std::max<std::int64_t>(ceil_div(terms, chunk_terms), 1);
  const std::int64_t items = chunks * plan.outputs();

  // The teams of a group must meet the same barriers, so it takes one segment at a time.
  const int team = enough_for(ceil_div(terms, variant.step), pass.tree.team);
  variant.teams = variant.members_adjacent = team > 1;
  const bool is_one_team = is_segmented && variant.teams;
  config.block =
      std::max(team, is_one_team ? operands.knobs.block_size : block_for(traits, operands.knobs));
  const std::int64_t teams_per_group = is_one_team ? 1 : config.block / team;
  const std::int64_t rounds =
      variant.teams || traits.is_gpu()
          ? 1
          : std::max<std::int64_t>(1, items / (8 * groups_wanted(traits) * config.block));
  const std::int64_t groups = ceil_div(items, teams_per_group * rounds);
  variant.output_mode = choose_output_mode(plan, op, 1, config.block, 0, traits);
  variant.row_by_row = variant.terms != 0 && variant.dense && config.block == 1 &&
                       pass.kept.size() == 1 && pass.kept[0].source == terms * pass.size &&
                       variant.output_mode.dense && op.results() == 1 && !op.has_sides();
  config.wide_index =
      std::max({reach(pass.kept, &ReduceAxis::source) + reach(pass.reduced, &ReduceAxis::source),
                reach(plan.result, &ResultAxis::destination) + std::abs(plan.pair_stride),
                arrays.reach(), terms, groups * teams_per_group * rounds}) >=
      traits.narrow_index_limit;

  Arguments arguments(config.wide_index);
  add_results(arguments, plan, operands, chunks, config.block);
  arguments.add_i64("source_offset", pass.source_offset);
  arrays.add_offsets(arguments);
  arguments.add_i64("ahead", ahead_bytes);
  arguments.add_index("terms", terms);
  arguments.add_index("items", items);
  arguments.add_index("rounds", rounds);
  arguments.add_index("groups", groups);
  arguments.add_divisor("outputs", plan.outputs());
  arguments.add_divisor("chunks", chunks);
  arguments.add_divisor("chunk_terms", chunk_terms);
  arguments.add_divisor("team", team);
  arguments.add_divisor("teams_per_group", teams_per_group);
  arrays.add_axes(arguments, "KeptAxis", "kept_axes", pass.kept,
                  {"position", &ReduceAxis::position});
  arrays.add_axes(arguments, "TermAxis", "term_axes", pass.reduced);

  Launch launch = make_launch(variant, groups, arguments, traits);
  arrays.add_buffers(launch);
  add_scratch(launch, false, chunks, plan.outputs() * op.state_size());
  return launch;
}

}  // namespace

void add_invariant_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                            const Operator& op, const Operands& operands, const Traits& traits) {
  const int size = size_of(plan.recipe.input);
  add_passes(launches, plan.outputs() * op.state_size(), [&](std::int64_t chunks) {
    const Pass pass = chunks != 0 ? merging_pass(chunks, plan.outputs(), op.state_size())
                                  : Pass{output_axes(plan),
                                         plan.reduced,
                                         operands.source.offset + plan.source.offset,
                                         size,
                                         tree_for(size, traits),
                                         false};
    return launch_for_pass(plan, pass, op, operands, traits);
  });
}

std::string describe(Macros& out, const InvariantVariant& invariant) {
  out.define("STEP", invariant.step);
  out.define("TERMS", invariant.terms);
  out.define("ROW_BY_ROW", invariant.row_by_row);
  out.define("DENSE", invariant.dense);
  out.define("IN_ALIGNMENT", invariant.in_alignment);
  out.define("FAN_IN", fan_in);
  return concat(describe(out, invariant, {.inner = invariant.lanes}), kernel_text::invariant_cl);
}

}  // namespace flipfold::detail::device
