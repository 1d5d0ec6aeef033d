// Divides the slots and steps of a pass among groups and threads, in kernels/reduce.cl and
// kernels/custom.cl.
#pragma once

#include <cstdint>

#include "device/launch.hpp"

namespace flipfold::detail::device {

/// The most terms that one of a thread's running totals takes in a pass. The spec's bound allows
/// it.
inline constexpr std::int64_t max_lane_terms = 1024;

/// What one pass has to do, and with what.
struct Work {
  std::int64_t slots;
  std::int64_t steps;
  std::int64_t threads;  ///< Of a group.
  std::int64_t items;
  std::int64_t item_bytes;
  std::int64_t step_terms;  ///< How many a step adds to one running total.
  bool members_adjacent;
  bool merging;
};

struct WorkPartition {
  std::int64_t team;  ///< The threads that share a slot.
  std::int64_t teams_per_group;
  std::int64_t rounds;       ///< The slots that a thread takes, if it is a team by itself.
  std::int64_t slot_groups;  ///< The groups that work on one part.
  std::int64_t parts;
  std::int64_t part_steps;

  std::int64_t groups() const { return slot_groups * parts; }
  void add_to(Arguments& arguments) const;
};

WorkPartition partition_work(const Work& work, const Knobs& knobs, const Traits& traits);

/// How many parts keep the device busy, if each has `groups` groups.
std::int64_t parts_to_fill(std::int64_t groups, const Traits& traits);

/// Whether a slot's next pack is nearer in memory than the next slot is.
bool steps_are_adjacent(const ReduceAxes& slots, const ReduceAxes& steps);

}  // namespace flipfold::detail::device
