// A launch is plain data: choosing one needs a device's traits and not the device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "device/profile.hpp"
#include "device/traits.hpp"
#include "device/variant.hpp"

namespace flipfold::detail::device {

/// The largest total of a user's operator. Its `init` is an argument.
inline constexpr int max_total_bytes = 1024;

/// The bytes of a kernel's `Arguments` struct, appended in the order of its members.
class Arguments {
 public:
  explicit Arguments(bool wide_index = false) : wide_index_(wide_index) {}

  void add_64_bits(std::uint64_t bits) { append(bits, 8); }
  void add_index(std::int64_t index) {
    append(static_cast<std::uint64_t>(index), wide_index_ ? 8 : 4);
  }
  void add_divisor(std::int64_t divisor);
  void add_axes(const Axes& axes);
  /// For numbers inside a tile, which have 32 bits whatever an index has.
  void add_small(std::int64_t number) { append(static_cast<std::uint64_t>(number), 4); }
  void add_small_divisor(std::int64_t divisor);

  /// With the struct's padding.
  std::span<const std::byte> bytes() const { return {bytes_.data(), (size_ + 7) / 8 * 8}; }

 private:
  void append(std::uint64_t bits, std::size_t size);

  bool wide_index_;
  std::size_t size_ = 0;
  std::array<std::byte, std::size_t{8} * (28 + 4 * 2 * (max_rank + 2)) + max_total_bytes> bytes_;
};

/// What a launch reads or writes. The first four are scratch, and number a Workspace's buffers.
enum class Store : std::uint8_t {
  even_totals,
  odd_totals,
  temporary,
  tickets,  ///< A counter, and the totals that the last group merges: see kernels/last_group.cl.
  source,
  second_source,
  destination
};

/// The scratch that a pass writes, if it reads `input`.
inline Store totals_after(Store input) {
  return input == Store::even_totals ? Store::odd_totals : Store::even_totals;
}

struct Launch {
  Variant variant;
  std::int64_t groups = 0;  ///< The shares of the work.
  std::int64_t grid = 0;    ///< The groups that take them.
  Arguments arguments;
  Store input = Store::source;
  Store output = Store::destination;
  std::optional<Store> second = std::nullopt;  ///< Another input, for a kernel that takes one.
  std::int64_t scratch_bytes = 0;              ///< How much is written, if the output is scratch.
  std::int64_t ticket_bytes = 0;               ///< How much of `Store::tickets` is used.

  // These only describe it.
  std::int64_t thread_steps = 0;  ///< The most that a thread of kernels/reduce.cl takes of a slot.
  bool has_strided_side = false;  ///< In kernels/move.cl, neighbouring cells are apart in memory.
};

/// Replaces the contents of `launches`, whose capacity saves a repeated call from allocating.
/// Throws Unsupported if the device lacks the arithmetic.
void choose_launches(std::vector<Launch>& launches, const Call& call, const Traits& traits,
                     const Profile& profile = {});

std::string to_string(const Launch& launch);

// What follows is shared by the geometries of the kernels.

Launch move_launch(const Move& move, const Operands& operands, const Traits& traits);
void add_reduce_launches(std::vector<Launch>& launches, const ReducePlan& plan,
                         const Operands& operands, const Traits& traits);

/// Words of `size` bytes to copy, with their places in the two buffers.
struct Words {
  Axes axes;
  int size;
  std::int64_t in_offset;
  std::int64_t out_offset;
};

// Each of these two is nothing if the array, the knobs or the device do not allow tiles.
std::optional<Launch> tile_move_launch(const Words& words, const Knobs& knobs,
                                       const Traits& traits);
std::optional<Launch> tile_reduce_launch(const ReducePlan& plan, const Operator& op,
                                         const Operands& operands, const Traits& traits);

void add_recount_launches(std::vector<Launch>& launches, const ReducePlan& plan, const Operator& op,
                          const Operands& operands, const Traits& traits);
void add_custom_launches(std::vector<Launch>& launches, const CustomPlan& plan,
                         const Operands& operands, const Traits& traits);

/// The caller's `block_size`, or else the device's default.
int block_for(const Traits& traits, const Knobs& knobs);

/// Sets `items`, which the caller may have chosen, and `batch`, for items of `bytes` bytes.
void choose_items(Shaping& shaping, int default_items, std::int64_t bytes, const Knobs& knobs,
                  const Traits& traits);

std::int64_t grid_for(std::int64_t groups, const Traits& traits);

/// How many groups keep the device busy.
inline std::int64_t groups_wanted(const Traits& traits) {
  return std::int64_t{traits.info.compute_units} * traits.defaults.groups_per_unit;
}

/// At least 1, and at most 2^30.
int power_of_two_up_to(std::int64_t limit);

/// The width of an item, from one of the Defaults' widths.
int pack_bytes(int alone, const Shaping& shaping);

/// Sets the bands and their bursts, for a thread that takes a run of `items` of `pack` bytes.
void choose_bands(Shaping& shaping, std::int64_t pack, std::int64_t items, const Traits& traits);

/// The largest power of two, up to 16, that divides `offset` and one side's strides.
int common_alignment(std::int64_t offset, const Axes& axes, std::int64_t Axis::* side);

/// The widest accesses that a pack of this many bytes could be made of.
inline int access_bytes(std::int64_t pack) { return common_alignment(pack, {}, &Axis::in); }

/// How far one side's offsets can get from the first.
std::int64_t reach(const Axes& axes, std::int64_t Axis::* side);

}  // namespace flipfold::detail::device
