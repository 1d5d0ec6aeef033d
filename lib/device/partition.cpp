#include "device/partition.hpp"

#include <algorithm>
#include <bit>

namespace flipfold::detail::device {
namespace {

/// On a CPU runtime a lane takes this many terms in a pass, or one tile's if that is more.
constexpr std::int64_t lane_terms = 256;
/// Across columns, this many neighbouring threads read one row together.
constexpr std::int64_t teams_across = 32;

// The rest are for a GPU.

constexpr std::int64_t line_bytes = 128;
/// A thread's tiles for each place that it has in a tree, unless the device would be idle.
constexpr std::int64_t tiles_per_member = 4;
/// The threads that a unit can hold, and the groups that keep it nearly busy.
constexpr std::int64_t unit_threads = 2048;
constexpr std::int64_t unit_groups = 4;
/// A merge takes longer than this many trips to memory, so a team with no more tiles is not split.
constexpr std::int64_t merge_trips = 2;

std::int64_t power_of_two_from(std::int64_t least) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
}

/// A CPU runtime's team is as large as the steps can keep busy.
std::int64_t largest_team(const Work& work) {
  const std::int64_t most =
      work.members_adjacent ? work.threads : work.threads / std::min(work.slots, teams_across);
  return std::max<std::int64_t>(
      1, std::min(power_of_two_from(ceil_div(work.steps, work.items)), most));
}

/// A GPU's is the smallest that reads whole cache lines and fills the device, since each thread
/// pays for a place in the tree, however little it has read.
std::int64_t gpu_team(const Work& work, const Traits& traits) {
  const std::int64_t units = traits.info.compute_units;
  const std::int64_t line_items = ceil_div(line_bytes, work.item_bytes);
  const std::int64_t busy = power_of_two_from(ceil_div(work.steps, work.items));
  const std::int64_t wanted =
      std::max<std::int64_t>(power_of_two_up_to(work.steps / (work.items * tiles_per_member)),
                             power_of_two_from(ceil_div(units * unit_threads, work.slots)));
  if (work.members_adjacent)
    return std::min({std::max(wanted, power_of_two_from(line_items)), busy, work.threads});

  // Fewer teams to a group make more groups, each with outputs of its own, and so leave fewer parts
  // to merge. Totals are in the cache, so a merge need not read whole lines.
  std::int64_t teams_per_group =
      std::min<std::int64_t>(teams_across, power_of_two_up_to(work.slots / units));
  if (!work.merging) teams_per_group = std::max(teams_per_group, line_items);
  if (work.slots < 2 * teams_per_group) teams_per_group = work.slots;
  return std::max<std::int64_t>(1, std::min({wanted, busy, work.threads / teams_per_group}));
}

}  // namespace

void WorkPartition::add_to(Arguments& arguments) const {
  arguments.add_index("groups", groups());
  arguments.add_divisor("team", team);
  arguments.add_divisor("teams_per_group", teams_per_group);
  arguments.add_divisor("slot_groups", slot_groups);
  arguments.add_index("rounds", rounds);
  arguments.add_index("parts", parts);
  arguments.add_index("part_steps", part_steps);
}

std::int64_t parts_to_fill(std::int64_t groups, const Traits& traits) {
  if (!traits.is_gpu()) return ceil_div(groups_wanted(traits), groups);
  // A GPU that is nearly busy would lose more by a merge than it gains.
  if (groups >= unit_groups * traits.info.compute_units) return 1;
  return std::max<std::int64_t>(1, groups_wanted(traits) / groups);
}

WorkPartition partition_work(const Work& work, const Knobs& knobs, const Traits& traits) {
  const auto [slots, steps, threads, items, item_bytes, step_terms, members_adjacent, merging] =
      work;
  WorkPartition partition{};
  partition.team = traits.is_gpu() ? gpu_team(work, traits) : largest_team(work);
  partition.teams_per_group = threads / partition.team;

  // A thread that would finish a slot with items to spare takes more slots.
  partition.rounds = partition.team > 1 ? 1 : items / std::max<std::int64_t>(steps, 1);
  if (knobs.items_per_thread == 0) {
    partition.rounds = std::min(partition.rounds, slots / (threads * groups_wanted(traits)));
  }
  partition.rounds = std::max<std::int64_t>(partition.rounds, 1);
  partition.slot_groups = ceil_div(slots, partition.teams_per_group * partition.rounds);

  // Split to keep running totals short and, in the first pass, to keep the device busy. A part
  // has at least two steps, or the next pass would be no smaller.
  const std::int64_t tile = partition.team * items;
  const bool is_quick = traits.is_gpu() && steps <= tile * merge_trips;
  const std::int64_t parts_wanted =
      merging || is_quick ? 1 : parts_to_fill(partition.slot_groups, traits);
  const std::int64_t most_terms = traits.is_gpu() ? max_lane_terms : lane_terms;
  const std::int64_t tiles_per_part =
      std::clamp<std::int64_t>(ceil_div(steps, tile * parts_wanted), 1,
                               std::max<std::int64_t>(1, most_terms / (items * step_terms)));
  partition.part_steps = std::max<std::int64_t>(2, tiles_per_part * tile);
  partition.parts = std::max<std::int64_t>(1, ceil_div(steps, partition.part_steps));
  return partition;
}

bool steps_are_adjacent(const ReduceAxes& slots, const ReduceAxes& steps) {
  return distance(steps.back()) <= distance(slots.back());
}

}  // namespace flipfold::detail::device
