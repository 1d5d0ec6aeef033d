// A launch is one run of one kernel: its variant, its grid, its buffers and its arguments. It is
// plain data: choosing one needs a device's traits and not the device.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "device/arguments.hpp"
#include "device/profile.hpp"
#include "device/traits.hpp"
#include "device/variant.hpp"

namespace flipfold::detail::device {

/// What a launch reads or writes. The first four are scratch, and number a Workspace's buffers.
enum class BufferRole : std::uint8_t {
  even_totals,
  odd_totals,
  temporary,
  tickets,  ///< A counter, and the totals that the last group merges: see kernels/last_group.cl.
  source,
  second_source,
  destination,
  mask,
  offsets,
  indices
};

struct Launch {
  Variant variant;
  std::int64_t groups = 0;  ///< Logical groups of work.
  std::int64_t grid = 0;    ///< The groups that are launched, which loop over those.
  Arguments arguments;
  BufferRole input = BufferRole::source;
  BufferRole output = BufferRole::destination;
  std::optional<BufferRole> second = std::nullopt;  ///< Another input, for a kernel that takes one.
  std::int64_t scratch_bytes = 0;  ///< How much is written, if the output is scratch.
  std::int64_t ticket_bytes = 0;   ///< How much of `BufferRole::tickets` is used.
  std::int64_t piece_bytes = 0;    ///< How much of `BufferRole::even_totals` is used for segments.
  InlineVector<BufferRole, 4> others = {};  ///< The OTHER_ARRAYS of kernels/arrays.cl.

  // These only describe it.
  std::int64_t thread_steps = 0;  ///< The most that a thread of kernels/reduce.cl takes of a slot.
  bool has_strided_side = false;  ///< In kernels/move.cl, neighbouring cells are apart in memory.
};

/// Replaces the contents of `launches`, whose capacity saves a repeated call from allocating.
/// Throws Unsupported if the device lacks the arithmetic.
void choose_launches(std::vector<Launch>& launches, const Call& call, const Traits& traits,
                     const Profile& profile = {});

std::string to_string(const Launch& launch);

/// The kernel's whole program: its macros, the driver's prelude, its arguments and its text. It
/// depends only on the launch's variant.
std::string specialise(const Launch& launch, std::string_view prelude, bool has_f64);

// What follows is shared by the geometries of the kernels.

Launch move_launch(const Move& move, const Operands& operands, const Traits& traits);
/// Nothing unless it is a large copy into another order, by groups of one thread.
std::optional<Launch> transpose_launch(const Move& move, const Operands& operands,
                                       const Traits& traits);
void add_reduce_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                         const Operands& operands, const Traits& traits);

/// Words of `size` bytes to copy, with their places in the two buffers.
struct Words {
  MoveAxes axes;
  int size;
  std::int64_t source_offset;
  std::int64_t destination_offset;
};

// Each of these two is nothing if the array, the knobs or the device do not allow tiles.
std::optional<Launch> tile_move_launch(const Words& words, const Knobs& knobs,
                                       const Traits& traits);
std::optional<Launch> tile_reduce_launch(const ReducePlan& plan, const Operator& op,
                                         const Operands& operands, const Traits& traits);

void add_segments_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                           const Operator& op, const Operands& operands, const Traits& traits);
void add_invariant_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                            const Operator& op, const Operands& operands, const Traits& traits);
void add_exact_fallback_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                                 const Operator& op, const Operands& operands,
                                 const Traits& traits);
void add_custom_launches(std::vector<Launch>& launches, const CustomPlan& plan,
                         const Operands& operands, const Traits& traits);

/// The caller's `block_size`, or else the device's default.
int block_for(const Traits& traits, const Knobs& knobs);

/// Sets `items`, which the caller may have chosen, and `batch`, for items of `bytes` bytes.
void choose_items(LaunchConfig& config, int default_items, std::int64_t bytes, const Knobs& knobs,
                  const Traits& traits);

/// A launch of `groups` shares of work, whose arguments are complete.
Launch make_launch(const Variant& variant, std::int64_t groups, const Arguments& arguments,
                   const Traits& traits);

/// Adds the passes of a reduction. A pass that splits each output's terms into parts leaves their
/// states in scratch, as a dense [parts][outputs] with rows of `part_bytes`, and the next pass
/// merges them. `launch_for_pass(parts)` gives the pass that merges so many, or the first pass for
/// 0.
void add_passes(std::vector<Launch>& launches, std::int64_t part_bytes,
                const auto& launch_for_pass) {
  using enum BufferRole;
  std::int64_t parts = 0;
  for (BufferRole input = source;; input = launches.back().output) {
    Launch& launch = launches.emplace_back(launch_for_pass(parts));
    launch.input = input;
    if (parts != 0 && launch.second == second_source) launch.second = input;
    if (launch.scratch_bytes == 0) return;
    launch.output = input == even_totals ? odd_totals : even_totals;
    parts = launch.scratch_bytes / part_bytes;
  }
}

/// How many groups keep the device busy.
inline std::int64_t groups_wanted(const Traits& traits) {
  return std::int64_t{traits.info.compute_units} * traits.defaults.groups_per_unit;
}

/// At least 1, and at most 2^30.
int power_of_two_up_to(std::int64_t limit);

/// The width of an item, from one of the Defaults' widths.
int pack_bytes(int alone, const LaunchConfig& config);

/// Sets the bands and their bursts, for a thread that takes a run of `items` of `pack` bytes.
void choose_bands(LaunchConfig& config, std::int64_t pack, std::int64_t items,
                  const Traits& traits);

/// The widest accesses that a pack of this many bytes could be made of: the largest power of two,
/// up to 16, that divides it.
inline int access_bytes(std::int64_t pack) { return static_cast<int>((pack | 16) & -(pack | 16)); }

/// The same for `offset` and one operand's strides, all at once.
template <class Axis>
int common_alignment(std::int64_t offset, const Axes<Axis>& axes, Stride<Axis> stride) {
  for (const Axis& axis : axes) offset |= axis.*stride;
  return access_bytes(offset);
}

/// How far one operand's offsets can get from the first.
template <class Axis>
std::int64_t reach(const Axes<Axis>& axes, Stride<Axis> stride) {
  std::int64_t sum = 0;
  for (const Axis& axis : axes)
    sum += std::abs(axis.*stride) * std::max<std::int64_t>(axis.extent - 1, 0);
  return sum;
}

/// The axes with the last taken `pack` elements at a time.
template <class Axis>
Axes<Axis> in_packs(Axes<Axis> axes, std::int64_t pack) {
  axes.back() = in_chunks(axes.back(), pack);
  return axes;
}

}  // namespace flipfold::detail::device
