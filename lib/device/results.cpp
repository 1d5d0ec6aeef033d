#include "device/results.hpp"

#include <algorithm>

namespace flipfold::detail::device {
namespace {

/// With more totals than this for each of the last group's threads, a second launch is quicker.
constexpr std::int64_t max_merged_each = 16;

/// With more bytes of terms than this, a sector for each result is a small share of the traffic.
constexpr std::int64_t max_scattered_term_bytes = 256;

}  // namespace

bool results_are_dense(const ReducePlan& plan, const Operator& op) {
  const std::int64_t size = size_of(op.output);
  return plan.result.size() == 1 && plan.result[0].out == op.results() * size &&
         (op.results() == 1 || plan.pair_stride == size);
}

bool results_are_scattered(const ReducePlan& plan) {
  // They are if fewer than a cache line of them lie side by side, in the order of the source.
  std::int64_t bytes = size_of(plan.recipe.output) * (plan.pair_stride != 0 ? 2 : 1);
  int d = plan.result.size() - 1;
  for (; d >= 0 && std::abs(plan.result[d].out) == bytes; --d) bytes *= plan.result[d].extent;
  return d > 0 && bytes < 128 &&
         plan.terms() * size_of(plan.recipe.input) <= max_scattered_term_bytes;
}

Ending choose_ending(const ReducePlan& plan, const Operator& op, std::int64_t parts, int block,
                     std::int64_t local_bytes, const Traits& traits) {
  const std::int64_t outputs = plan.outputs();
  const std::int64_t merge_bytes = (std::int64_t{block} + 2) * std::max(op.total_size(), 8);
  const bool merges = traits.groups_see_each_other && parts > 1 &&
                      parts <= block / outputs * max_merged_each &&
                      local_bytes + merge_bytes <= traits.local_bytes;
  return {.result_rank = plan.result.size(),
          .dense = results_are_dense(plan, op),
          .last_group_merges = merges,
          .one_output = merges && outputs == 1};
}

void add_results(Arguments& arguments, const ReducePlan& plan, const Operands& operands,
                 std::int64_t parts, int block) {
  const Recipe& recipe = plan.recipe;
  arguments.add_64_bits(static_cast<std::uint64_t>(operands.destination.offset + plan.out_offset));
  arguments.add_64_bits(static_cast<std::uint64_t>(plan.terms()));
  for (std::uint64_t bits : recipe.init) {
    if (recipe.ordered()) {
      const Keying keyed = keying(recipe, recipe.combine == Combine::min);
      bits = to_key(bits, keyed.type, keyed.code);
    }
    arguments.add_64_bits(bits);
  }
  for (const std::int64_t index :
       {std::int64_t{recipe.has_init}, plan.pair_stride, parts, plan.outputs()})
    arguments.add_index(index);
  const std::int64_t seats = std::min<std::int64_t>(plan.outputs(), block);
  arguments.add_divisor(block / seats);
  arguments.add_divisor(seats);
  arguments.add_axes(plan.result);
}

void add_scratch(Launch& launch, bool last_group_merges, std::int64_t parts,
                 std::int64_t bytes_each) {
  if (last_group_merges) {
    launch.second = Store::tickets;
    launch.ticket_bytes = ticket_counter_bytes + parts * bytes_each;
  } else if (parts > 1) {
    launch.scratch_bytes = parts * bytes_each;
  }
}

}  // namespace flipfold::detail::device
