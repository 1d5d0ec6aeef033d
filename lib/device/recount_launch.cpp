// The geometry of kernels/recount_by_threads.cl and kernels/recount_by_groups.cl.
#include <algorithm>

#include "device/launch.hpp"
#include "device/results.hpp"
#include "device/shares.hpp"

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
  Axes kept;
  Axes reduced;
  std::int64_t in_offset;
  bool merging;
};

/// One axis, behind enough others of extent 1 for the same kernel to take it.
Axes padded(const Axis& axis, int rank) {
  Axes axes;
  while (axes.size() + 1 < rank) axes.push_back({1, 0, 0});
  axes.push_back(axis);
  return axes;
}

std::int64_t sum_bytes(const RecountVariant& variant) { return 8 * (variant.limbs() + 1); }

/// Who takes what. A slot is `width` outputs, and an item is one part of a slot.
struct Split {
  std::int64_t width = 1;
  std::int64_t slots;
  std::int64_t parts = 1;
  std::int64_t rounds = 1;
  std::int64_t groups = 0;
};

Split among_threads(const ReducePlan& plan, const Pass& pass, const RecountVariant& variant,
                    const Knobs& knobs, const Traits& traits) {
  const std::int64_t terms = volume(pass.reduced);
  const bool rows = steps_are_adjacent(pass.kept, pass.reduced);
  const std::int64_t width = rows && terms > min_part_terms ? 1 : variant.width();
  const std::int64_t slots = ceil_div(plan.outputs(), width);
  const std::int64_t threads = groups_wanted(traits) * variant.shaping.block;

  std::int64_t parts = ceil_div(terms, min_part_terms);
  if (!pass.merging) {
    const std::int64_t affordable =
        terms * size_of(plan.recipe.input) / (input_per_scratch * sum_bytes(variant));
    parts = std::max(std::min({parts, ceil_div(threads, slots), affordable}),
                     ceil_div(terms, max_part_terms));
  }
  parts = traits.is_gpu() ? 1 : std::max<std::int64_t>(parts, 1);
  const std::int64_t items = slots * parts;
  const std::int64_t most = traits.is_gpu() ? gpu_batch : traits.defaults.reduce_items;
  const std::int64_t rounds = knobs.items_per_thread != 0
                                  ? knobs.items_per_thread
                                  : std::clamp<std::int64_t>(items / threads, 1, most);
  return {width, slots, parts, rounds, ceil_div(items, variant.shaping.block * rounds)};
}

/// Few groups, since nearly always they only have to start and end.
Split among_groups(const ReducePlan& plan, const Pass& pass, const RecountVariant& variant,
                   const Traits& traits) {
  const std::int64_t outputs = plan.outputs();
  const std::int64_t each = ceil_div(volume(pass.reduced), variant.shaping.block);
  const std::int64_t wanted =
      outputs > ticket_counters ? 1 : ceil_div(4 * traits.info.compute_units, outputs);
  const std::int64_t parts = pass.merging
                                 ? 1
                                 : std::max(std::min(wanted, ceil_div(each, min_part_terms)),
                                            ceil_div(each, max_part_terms));
  return {.slots = outputs, .parts = parts, .groups = outputs * parts};
}

Launch choose_launch(const ReducePlan& plan, const Pass& pass, RecountVariant variant,
                     const Operands& operands, const Traits& traits) {
  Shaping& shaping = variant.shaping;
  const std::int64_t terms = volume(pass.reduced);
  const bool rows = steps_are_adjacent(pass.kept, pass.reduced);
  const auto [width, slots, parts, rounds, groups] =
      variant.by_groups ? among_groups(plan, pass, variant, traits)
                        : among_threads(plan, pass, variant, operands.knobs, traits);
  const std::int64_t items = slots * parts;
  variant.last_group_merges = variant.by_groups && traits.groups_see_each_other && parts > 1 &&
                              plan.outputs() <= ticket_counters;
  shaping.wide_index =
      std::max({reach(pass.kept, &Axis::in) + reach(pass.reduced, &Axis::in),
                reach(plan.result, &Axis::out), terms + parts, items}) >= traits.narrow_index_limit;

  Arguments arguments(shaping.wide_index);
  arguments.add_64_bits(static_cast<std::uint64_t>(operands.destination.offset + plan.out_offset));
  arguments.add_64_bits(static_cast<std::uint64_t>(pass.in_offset));
  for (const std::uint64_t bits : plan.recipe.init) arguments.add_64_bits(bits);
  const bool striped = shaping.block > 1;
  for (const std::int64_t index : std::initializer_list<std::int64_t>{
           plan.recipe.has_init, pass.merging, plan.outputs(), terms, width, items, rounds, groups,
           striped, striped && rows, ceil_div(terms, parts)}) {
    arguments.add_index(index);
  }
  arguments.add_divisor(parts);
  arguments.add_divisor(slots);
  for (const Axes* const axes : {&pass.kept, &pass.reduced, &plan.result})
    arguments.add_axes(*axes);
  shaping.arguments_in_memory = std::ssize(arguments.bytes()) > traits.max_argument_bytes;
  Launch launch{variant, groups, grid_for(groups, traits), arguments};
  if (variant.by_groups) launch.grid = std::min(launch.grid, groups_wanted(traits));
  launch.second = Store::destination;
  add_scratch(launch, variant.last_group_merges, parts, plan.outputs() * sum_bytes(variant));
  return launch;
}

}  // namespace

void add_recount_launches(std::vector<Launch>& launches, const ReducePlan& plan, const Operator& op,
                          const Operands& operands, const Traits& traits) {
  const int items = operands.knobs.items_per_thread;
  const int batch = !traits.is_gpu() ? 1 : items != 0 ? std::min(items, gpu_batch) : gpu_batch;
  const RecountVariant variant{
      .shaping = {.block = block_for(traits, operands.knobs), .batch = batch},
      .op = op,
      .kept_rank = plan.kept.size(),
      .reduced_rank = plan.reduced.size(),
      .result_rank = plan.result.size(),
      .by_groups = traits.is_gpu() && plan.terms() > max_thread_terms};
  Pass pass{plan.kept, plan.reduced, operands.source.offset + plan.in_offset, false};
  for (Store input = Store::source;; input = launches.back().output) {
    Launch& launch = launches.emplace_back(choose_launch(plan, pass, variant, operands, traits));
    launch.input = input;
    if (launch.scratch_bytes == 0) return;
    launch.output = totals_after(input);

    // The sums lie as a dense [parts][outputs].
    const std::int64_t row = plan.outputs() * sum_bytes(variant);
    pass = {padded({plan.outputs(), sum_bytes(variant), 0}, variant.kept_rank),
            padded({launch.scratch_bytes / row, row, 0}, variant.reduced_rank), 0, true};
  }
}

}  // namespace flipfold::detail::device
