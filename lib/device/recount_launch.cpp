// The geometry of kernels/recount.cl.
#include <algorithm>

#include "device/launch.hpp"
#include "device/shares.hpp"

namespace flipfold::detail::device {
namespace {

/// What a limb can take before it must be carried.
constexpr std::int64_t max_part_terms = std::int64_t{1} << 28;
/// Fewer terms than this are not worth a part, and a merging pass takes this many sums at a time.
constexpr std::int64_t min_part_terms = 64;
/// The parts' sums stay under 1% of the input, so the input is at least this many times their size.
constexpr std::int64_t input_per_scratch = 128;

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

Launch choose_launch(const ReducePlan& plan, const Pass& pass, RecountVariant variant,
                     const Operands& operands, const Traits& traits) {
  Shaping& shaping = variant.shaping;
  const std::int64_t terms = volume(pass.reduced);
  const bool rows = steps_are_adjacent(pass.kept, pass.reduced);
  const std::int64_t width = rows && terms > min_part_terms ? 1 : variant.width();
  const std::int64_t slots = ceil_div(plan.outputs(), width);
  const std::int64_t threads = groups_wanted(traits) * shaping.block;

  std::int64_t parts = ceil_div(terms, min_part_terms);
  if (!pass.merging) {
    const std::int64_t affordable =
        terms * size_of(plan.recipe.input) / (input_per_scratch * sum_bytes(variant));
    parts = std::max(std::min({parts, ceil_div(threads, slots), affordable}),
                     ceil_div(terms, max_part_terms));
  }
  parts = std::max<std::int64_t>(parts, 1);
  const std::int64_t items = slots * parts;
  const std::int64_t rounds =
      operands.knobs.items_per_thread != 0
          ? operands.knobs.items_per_thread
          : std::clamp<std::int64_t>(items / threads, 1, traits.defaults.reduce_items);
  const std::int64_t groups = ceil_div(items, shaping.block * rounds);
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
  return {.variant = variant,
          .groups = groups,
          .grid = grid_for(groups, traits),
          .arguments = arguments,
          .second = Store::destination,
          .scratch_bytes = parts == 1 ? 0 : parts * plan.outputs() * sum_bytes(variant)};
}

}  // namespace

void add_recount_launches(std::vector<Launch>& launches, const ReducePlan& plan, const Operator& op,
                          const Operands& operands, const Traits& traits) {
  const RecountVariant variant{.shaping = {.block = block_for(traits, operands.knobs)},
                               .op = op,
                               .kept_rank = plan.kept.size(),
                               .reduced_rank = plan.reduced.size(),
                               .result_rank = plan.result.size()};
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
