// The geometry of kernels/segments.cl, whose head explains tiles, spans and pieces.
#include <algorithm>
#include <bit>

#include "device/arrays.hpp"
#include "device/macros.hpp"
#include "device/partition.hpp"
#include "device/results.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// Neighbouring threads read this many bytes of a row together, if the kept axis is the nearer.
constexpr std::int64_t line_bytes = 128;
constexpr std::int64_t most_columns = 32;
/// A group finds its segments by two searches, so each thread then takes several times its items.
constexpr std::int64_t turns = 8;
constexpr std::int64_t least_span = 256;
/// The most segments of a tile that are too long for a team.
constexpr int long_slots = 64;

int choose_columns(const ReducePlan& plan, int block) {
  if (steps_are_adjacent(plan.kept, plan.reduced)) return 1;
  const auto extent = static_cast<std::uint64_t>(std::min(plan.kept.back().extent, most_columns));
  return power_of_two_up_to(
      std::min<std::int64_t>({static_cast<std::int64_t>(std::bit_ceil(extent)), block,
                              line_bytes / size_of(plan.recipe.input)}));
}

Launch launch_for_pass(const ReducePlan& plan, SegmentsVariant variant, const Operands& operands,
                       const Traits& traits) {
  LaunchConfig& config = variant.config;
  const PassArrays arrays(plan, operands, variant.merging);
  const std::int64_t span =
      std::max(least_span, config.block / variant.columns * turns * config.items);
  const std::int64_t places = plan.terms() + plan.segments.count;
  const std::int64_t tiles = ceil_div(places, span);
  const std::int64_t kept = volume(plan.kept);
  const std::int64_t column_groups = ceil_div(kept, variant.columns);
  const std::int64_t groups = tiles * column_groups;
  config.wide_index =
      std::max({reach(plan.kept, &ReduceAxis::source) + reach(plan.reduced, &ReduceAxis::source),
                reach(plan.result, &ResultAxis::destination) + std::abs(plan.pair_stride),
                arrays.reach(), places + span, groups, kept}) >= traits.narrow_index_limit;

  Arguments arguments(config.wide_index);
  add_results(arguments, plan, operands, 1, config.block);
  arguments.add_i64("source_offset",
                    variant.merging ? 0 : operands.source.offset + plan.source.offset);
  arrays.add_offsets(arguments);
  arguments.add_index("terms", plan.terms());
  arguments.add_index("segments", plan.segments.count);
  arguments.add_index("segment_output", plan.segments.output);
  arguments.add_index("kept", kept);
  arguments.add_index("groups", groups);
  arguments.add_index("slot_shift",
                      std::bit_width(static_cast<std::uint64_t>((span - 1) / long_slots)));
  arguments.add_divisor("span", span);
  arguments.add_divisor("column_groups", column_groups);
  arrays.add_axes(arguments, "KeptAxis", "kept_axes", plan.kept, {"output", &ReduceAxis::output});
  arrays.add_axes(arguments, "TermAxis", "term_axes", plan.reduced);

  Launch launch = make_launch(variant, groups, arguments, traits);
  if (variant.merging) launch.input = BufferRole::even_totals;
  launch.second = BufferRole::even_totals;
  launch.piece_bytes = plan.terms() > span ? 2 * tiles * kept * variant.op.state_size() : 1;
  arrays.add_buffers(launch);
  return launch;
}

}  // namespace

void add_segments_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                           const Operator& op, const Operands& operands, const Traits& traits) {
  SegmentsVariant variant{
      {.config = {.block = block_for(traits, operands.knobs)}, .op = op, .folded = true}};
  LaunchConfig& config = variant.config;
  variant.kept_rank = plan.kept.size();
  variant.columns = choose_columns(plan, config.block);
  variant.output_mode = choose_output_mode(plan, op, 1, config.block, 0, traits);
  choose_items(config, traits.defaults.reduce_items, 16, operands.knobs, traits);
  launches.push_back(launch_for_pass(plan, variant, operands, traits));
  if (launches.back().piece_bytes == 1) return;  // No segment can be longer than a span.
  variant.merging = true;
  launches.push_back(launch_for_pass(plan, variant, operands, traits));
}

std::string describe(Macros& out, const SegmentsVariant& segments) {
  out.define("COLUMNS", segments.columns);
  out.define("LONG_SLOTS", long_slots);
  return concat(describe(out, segments, {}), kernel_text::segments_cl);
}

}  // namespace flipfold::detail::device
