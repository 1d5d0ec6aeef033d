#include "device/results.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>

namespace flipfold::detail::device {
namespace {

/// With more totals than this for each of the last group's threads, a second launch is quicker.
constexpr std::int64_t max_merged_each = 16;

/// With more bytes of terms than this, a sector for each result is a small share of the traffic.
constexpr std::int64_t max_scattered_term_bytes = 256;

/// The bits of it as a float, and of what that lost: it may be nearer to a count than f32 can tell.
std::array<std::uint64_t, 2> split_correction(const Recipe& recipe) {
  if (recipe.work != DType::f32) return {std::bit_cast<std::uint64_t>(recipe.correction), 0};
  const double whole = std::clamp<double>(recipe.correction, -FLT_MAX, FLT_MAX);
  const auto rounded = static_cast<float>(whole);
  return {std::bit_cast<std::uint32_t>(rounded),
          std::bit_cast<std::uint32_t>(static_cast<float>(whole - rounded))};
}

}  // namespace

bool results_are_dense(const ReducePlan& plan, const Operator& op) {
  const std::int64_t size = size_of(op.output);
  return plan.result.size() == 1 && plan.result[0].destination == op.results() * size &&
         (op.results() == 1 || plan.pair_stride == size);
}

bool results_are_scattered(const ReducePlan& plan) {
  // They are if fewer than a cache line of them lie side by side, in the order of the source.
  std::int64_t bytes = size_of(plan.recipe.output) * (plan.pair_stride != 0 ? 2 : 1);
  int d = plan.result.size() - 1;
  for (; d >= 0 && std::abs(plan.result[d].destination) == bytes; --d)
    bytes *= plan.result[d].extent;
  return d > 0 && bytes < 128 &&
         plan.terms() * size_of(plan.recipe.input) <= max_scattered_term_bytes;
}

OutputMode choose_output_mode(const ReducePlan& plan, const Operator& op, std::int64_t parts,
                              int block, std::int64_t local_bytes, const Traits& traits) {
  const std::int64_t outputs = plan.outputs();
  const std::int64_t merge_bytes = (std::int64_t{block} + 2) * std::max(op.state_size(), 8);
  // Only on CUDA, since OpenCL 1.2 does not promise that a group sees what another has written.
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
  std::array init = recipe.init;
  if (recipe.compares()) {
    const KeyEncoding keyed = key_encoding(recipe, facts(recipe.combine).finds_minimum);
    for (std::uint64_t& bits : init) bits = to_key(bits, keyed.type, keyed.code);
  }
  const std::array correction = split_correction(recipe);
  const std::int64_t merge_teams = std::min<std::int64_t>(plan.outputs(), block);
  arguments.add_struct("Results", "results", [&] {
    arguments.add_i64("offset", operands.destination.offset + plan.destination_offset);
    arguments.add_i64("terms", plan.terms());  // Over all passes.
    arguments.add_bytes("init", init.data(), sizeof init);
    arguments.add_bytes("correction", correction.data(), sizeof correction);
    if (recipe.with_indices)
      arguments.add_i64("indices_offset", operands.indices.offset + plan.indices_offset);
    arguments.add_index("has_init", recipe.has_init);
    arguments.add_index("pair_stride", plan.pair_stride);
    arguments.add_index("parts", parts);
    arguments.add_index("outputs", plan.outputs());
    arguments.add_divisor("merge_team", block / merge_teams);  // Of the last group.
    arguments.add_divisor("merge_teams", merge_teams);
    add_result_axes(arguments, plan.result, recipe.with_indices);
  });
}

void add_result_axes(Arguments& arguments, const ResultAxes& axes, bool with_indices) {
  arguments.add_axes("ResultAxis", "result_axes", axes,
                     {{"destination", &ResultAxis::destination},
                      {with_indices ? "indices" : nullptr, &ResultAxis::indices}});
}

void add_scratch(Launch& launch, bool last_group_merges, std::int64_t parts,
                 std::int64_t bytes_each) {
  if (last_group_merges) {
    launch.second = BufferRole::tickets;
    launch.ticket_bytes = ticket_counter_bytes + parts * bytes_each;
  } else if (parts > 1) {
    launch.scratch_bytes = parts * bytes_each;
  }
}

}  // namespace flipfold::detail::device
