// A launch is plain data: choosing one needs a device's traits and not the device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/backend.hpp"
#include "device/traits.hpp"
#include "device/variant.hpp"

namespace flipfold::detail::device {

/// The bytes of a kernel's `Arguments` struct, appended in the order of its members.
class Arguments {
 public:
  explicit Arguments(bool wide_index = false) : wide_index_(wide_index) {}

  void add_64_bits(std::uint64_t bits) { append(bits, 8); }
  void add_index(std::int64_t index) {
    append(static_cast<std::uint64_t>(index), wide_index_ ? 8 : 4);
  }
  void add_axes(const Axes& axes);

  /// With the struct's padding.
  std::span<const std::byte> bytes() const { return {bytes_.data(), (size_ + 7) / 8 * 8}; }

 private:
  void append(std::uint64_t bits, std::size_t size);

  bool wide_index_;
  std::size_t size_ = 0;
  std::array<std::byte, std::size_t{8} * (24 + 4 * 2 * (max_rank + 2))> bytes_;
};

struct Launch {
  Variant variant;
  std::int64_t groups = 0;
  Arguments arguments;
  /// If not 0, the launch writes this much scratch for the next one, and not the destination.
  std::int64_t scratch_bytes = 0;
};

/// The knobs in force: the caller's, or else the device's defaults.
Shaping default_shaping(const Traits& traits, const Knobs& knobs, int default_items);

/// The width of an item, from one of the Defaults' widths.
int pack_bytes(int alone, const Shaping& shaping);

/// How many bands a thread's items are taken from, if they come to `tile_bytes`.
int bands_for(const Shaping& shaping, std::int64_t tile_bytes, const Traits& traits);

/// The largest power of two, up to 16, that divides `offset` and one side's strides.
int common_alignment(std::int64_t offset, const Axes& axes, std::int64_t Axis::* side);

/// How far one side's offsets can get from the first.
std::int64_t reach(const Axes& axes, std::int64_t Axis::* side);

std::string to_string(const Launch& launch);

std::vector<Launch> choose_launches(const ReversePlan& plan, const Operands& operands,
                                    const Traits& traits);
/// Throws Unsupported if the device lacks the arithmetic.
std::vector<Launch> choose_launches(const ReducePlan& plan, const Operands& operands,
                                    const Traits& traits);

}  // namespace flipfold::detail::device
