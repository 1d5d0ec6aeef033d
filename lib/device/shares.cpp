#include "device/shares.hpp"

#include <algorithm>
#include <bit>

namespace flipfold::detail::device {
namespace {

/// A lane takes this many terms in a pass, or one tile's if that is more.
constexpr std::int64_t lane_terms = 256;
/// Across columns, this many neighbouring threads read one row together.
constexpr std::int64_t seats_across = 32;

}  // namespace

void Shares::add_to(Arguments& arguments) const {
  arguments.add_index(groups());
  for (const std::int64_t divisor : {team, seats, slot_groups}) arguments.add_divisor(divisor);
  for (const std::int64_t index : {rounds, parts, part_steps}) arguments.add_index(index);
}

Shares share(const Work& work, const Knobs& knobs, const Traits& traits) {
  const auto [slots, steps, threads, items, step_terms, members_adjacent, merging] = work;
  Shares shares{};
  const auto busy =
      static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(steps, items))));
  const std::int64_t most = members_adjacent ? threads : threads / std::min(slots, seats_across);
  shares.team = std::max<std::int64_t>(1, std::min(busy, most));
  shares.seats = threads / shares.team;

  // A thread that would finish a slot with items to spare takes more slots.
  shares.rounds = shares.team > 1 ? 1 : items / std::max<std::int64_t>(steps, 1);
  if (knobs.items_per_thread == 0) {
    shares.rounds = std::min(shares.rounds, slots / (threads * groups_wanted(traits)));
  }
  shares.rounds = std::max<std::int64_t>(shares.rounds, 1);
  shares.slot_groups = ceil_div(slots, shares.seats * shares.rounds);

  // Split to keep running totals short and, in the first pass, to keep the device busy. A part
  // has at least two steps, or the next pass would be no smaller.
  const std::int64_t tile = shares.team * items;
  const std::int64_t parts_wanted =
      merging ? 1 : ceil_div(groups_wanted(traits), shares.slot_groups);
  const std::int64_t tiles_per_part =
      std::clamp<std::int64_t>(ceil_div(steps, tile * parts_wanted), 1,
                               std::max<std::int64_t>(1, lane_terms / (items * step_terms)));
  shares.part_steps = std::max<std::int64_t>(2, tiles_per_part * tile);
  shares.parts = std::max<std::int64_t>(1, ceil_div(steps, shares.part_steps));
  return shares;
}

bool steps_are_adjacent(const Axes& slots, const Axes& steps) {
  return distance(steps.back()) <= distance(slots.back());
}

}  // namespace flipfold::detail::device
