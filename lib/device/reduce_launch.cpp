// The geometry of kernels/reduce.cl, whose head explains packs, slots, steps, teams and parts.
#include <algorithm>
#include <cstdlib>

#include "core/lookahead.hpp"
#include "core/text.hpp"
#include "device/launch.hpp"
#include "device/shares.hpp"

namespace flipfold::detail::device {
namespace {

/// The lanes of a whole group. A CPU runtime keeps them all on one stack.
constexpr int group_lanes = 32768;
/// The most lanes that a thread folds into one output, which it does as one running total.
constexpr int row_lanes = 256;
/// The most that the kernel keeps in registers, as it should when a slot is a single step.
constexpr std::int64_t register_lanes = 64;
/// Enough for a vector of the narrowest elements.
constexpr int rows_in_a_loop = 64;

/// What one pass reads: the caller's array, or the totals of the pass before.
struct Pass {
  ReduceKind kind;
  Axes kept;
  Axes reduced;
  std::int64_t in_offset;
  int size;
  bool merging;
};

Pack choose_pack(const Pass& pass, const Shaping& shaping, const Defaults& defaults) {
  const std::int64_t across = pass.kept.back().extent;
  const std::int64_t along = pass.reduced.back().extent;
  const std::int64_t lanes = std::min(defaults.max_lanes, group_lanes / shaping.block);
  const std::int64_t wanted = std::min<std::int64_t>(
      {pack_bytes(defaults.row_pack_bytes, shaping) / pass.size, row_lanes, lanes});
  // How many short things to take side by side: enough to fill the pack, and to make whole loads.
  const auto copies = [&](std::int64_t length, std::int64_t available, std::int64_t full) {
    int count = 1;
    while (2 * count <= available && 2 * count * length <= lanes &&
           (2 * count * length <= full || count * length * pass.size % 16 != 0)) {
      count *= 2;
    }
    return count;
  };

  switch (pass.kind) {
    case ReduceKind::short_rows:
      if (along <= lanes && pass.kept.back().in == along * pass.size) {
        return {.outer = copies(along, across, std::min(wanted, register_lanes)),
                .reduced = static_cast<int>(along)};
      }
      [[fallthrough]];
    case ReduceKind::rows:  // Several packs to a row, so that folding the lanes is a small share.
      return {.reduced = power_of_two_up_to(
                  std::min({wanted, along, std::max<std::int64_t>(along / 4, 16 / pass.size)}))};
    case ReduceKind::narrow_columns:
      if (across <= lanes) {
        return {.reduced = copies(across, along, wanted), .inner = static_cast<int>(across)};
      }
      [[fallthrough]];
    case ReduceKind::columns:
      return {.inner = power_of_two_up_to(std::min<std::int64_t>(
                  {pack_bytes(defaults.column_pack_bytes, shaping) / pass.size, across, lanes}))};
    default: return {};
  }
}

Axes slots_of(const Pass& pass, const Pack& pack) {
  Axes slots = pass.kept;
  slots.back() = in_chunks(slots.back(), pack.outputs());
  return slots;
}

Axes steps_of(const Pass& pass, const Pack& pack) {
  Axes steps = pass.reduced;
  steps.back() = in_chunks(steps.back(), pack.reduced);
  return steps;
}

/// What the address of every whole pack is a multiple of.
int alignment_of(const Pass& pass, const Pack& pack) {
  const std::int64_t bytes = std::int64_t{pack.elements()} * pass.size;
  return std::min(common_alignment(pass.in_offset | bytes, slots_of(pass, pack), &Axis::in),
                  common_alignment(0, steps_of(pass, pack), &Axis::in));
}

/// Halves a pack along its long axis until it is as aligned as its width asks.
Pack narrowed(const Pass& pass, Pack pack) {
  int& length = pack.outer > 1 ? pack.outer : pack.reduced > 1 ? pack.reduced : pack.inner;
  while (length % 2 == 0 && alignment_of(pass, pack) < access_bytes(pack.elements() * pass.size)) {
    length /= 2;
  }
  return pack;
}

void add_init(Arguments& arguments, const Recipe& recipe) {
  for (std::uint64_t bits : recipe.init) {
    if (recipe.ordered()) {
      const Keying keyed = keying(recipe, recipe.combine == Combine::min);
      bits = to_key(bits, keyed.type, keyed.code);
    }
    arguments.add_64_bits(bits);
  }
  arguments.add_index(recipe.has_init ? 1 : 0);
}

Launch choose_launch(const ReducePlan& plan, const Pass& pass, const Operator& op,
                     const Operands& operands, const Traits& traits) {
  ReduceVariant variant{.shaping = {.block = block_for(traits, operands.knobs)},
                        .op = op,
                        .pack = {},
                        .kept_rank = pass.kept.size(),
                        .reduced_rank = pass.reduced.size(),
                        .result_rank = plan.result.size(),
                        .merging = pass.merging};
  Shaping& shaping = variant.shaping;
  variant.dense_result = plan.result.size() == 1 && plan.result[0].out == size_of(op.output);
  variant.row_by_row =
      shaping.block == 1 && pass.kind == ReduceKind::short_rows && pass.reduced.size() == 1 &&
      pass.kept.back().in == volume(pass.reduced) * pass.size && variant.dense_result &&
      !pass.merging && !op.exact && op.combine != Combine::minmax;
  variant.pack = choose_pack(pass, shaping, traits.defaults);
  if (variant.row_by_row) variant.pack.outer = rows_in_a_loop;
  if (traits.defaults.aligns_packs) variant.pack = narrowed(pass, variant.pack);
  variant.in_alignment =
      traits.defaults.aligns_packs ? alignment_of(pass, variant.pack) : access_bytes(pass.size);
  const std::int64_t pack = std::int64_t{variant.pack.elements()} * pass.size;
  choose_items(shaping, traits.defaults.reduce_items, pack, operands.knobs, traits);
  const Axes slots = slots_of(pass, variant.pack);
  const Axes steps = steps_of(pass, variant.pack);
  // To join two estimates costs more than to add a term to one.
  variant.folded =
      (traits.defaults.folds_packs && shaping.items * variant.pack.reduced <= max_lane_terms) ||
      (op.exact && variant.pack.outer > 1 && volume(steps) == 1);

  variant.members_adjacent = steps_are_adjacent(slots, steps);
  const Shares shares = share({.slots = volume(slots),
                               .steps = volume(steps),
                               .threads = shaping.block,
                               .items = shaping.items,
                               .step_terms = variant.folded ? variant.pack.reduced : 1,
                               .members_adjacent = variant.members_adjacent,
                               .merging = pass.merging},
                              operands.knobs, traits);
  variant.teams = shares.team > 1;
  variant.members_adjacent = variant.members_adjacent && variant.teams;
  variant.single_step = shaping.batch > 1 && volume(steps) == 1;
  const std::int64_t groups = shares.groups();

  choose_bands(shaping, pack, volume(steps) == 1 ? shares.rounds : volume(steps), traits);
  shaping.wide_index = std::max({reach(pass.kept, &Axis::in) + reach(pass.reduced, &Axis::in),
                                 reach(plan.result, &Axis::out) + std::abs(plan.pair_stride),
                                 volume(pass.reduced), groups}) >= traits.narrow_index_limit;

  Lookahead walk(pack);
  walk.add(steps);
  walk.add(slots);

  Arguments arguments(shaping.wide_index);
  for (const std::int64_t value : {operands.destination.offset + plan.out_offset, pass.in_offset,
                                   walk.distance(), plan.terms()}) {
    arguments.add_64_bits(static_cast<std::uint64_t>(value));
  }
  add_init(arguments, plan.recipe);
  for (const std::int64_t index :
       {plan.pair_stride, plan.outputs(), volume(slots), volume(steps)}) {
    arguments.add_index(index);
  }
  shares.add_to(arguments);
  for (const std::int64_t index :
       {pass.kept.back().extent, pass.reduced.back().extent, pass.reduced.back().out}) {
    arguments.add_index(index);
  }
  arguments.add_axes(slots);
  arguments.add_axes(steps);
  arguments.add_axes(plan.result);
  shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  return {.variant = variant,
          .groups = groups,
          .grid = grid_for(groups, traits),
          .arguments = arguments,
          .scratch_bytes = shares.parts == 1 ? 0 : shares.parts * plan.outputs() * op.total_size()};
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
  }
  if (recipe.exact) add_recount_launches(launches, plan, op, operands, traits);
}

}  // namespace flipfold::detail::device
