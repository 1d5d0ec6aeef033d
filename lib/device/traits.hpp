// What the choice of a launch depends on: the device's limits, and the defaults for its class.
#pragma once

#include <cstdint>

#include "flipfold/device.hpp"

namespace flipfold::detail::device {

struct Defaults {
  int block_size;
  int items_per_thread;
  int groups_per_unit;    ///< A reduction is split until each compute unit has this many groups.
  int move_pack_bytes;    ///< The widths of an item when a group is one thread. They shrink as the
  int row_pack_bytes;     ///< group grows, down to one 16-byte load.
  int column_pack_bytes;
  int max_lanes;          ///< The accumulators that one thread can hold.
  int bands;              ///< See FOR_EACH_ITEM in kernels/index.cl.
  bool aligns_packs;      ///< A wide load needs to be known to be aligned.
};

// A CPU runtime runs a group's threads one after another, so it wants groups of one thread that
// walk long stretches of wide packs. On PoCL 3.1 that is some 25 times as fast as the GPU row.
// The GPU row follows the vendors' guides, and has not been measured.
// clang-format off
//                                     block items groups move row  column lanes bands aligns
inline constexpr Defaults cpu_defaults{1,    256,  8,     64,  256, 4096,  1024, 4,    false};
inline constexpr Defaults gpu_defaults{256,  2,    16,    16,  16,  16,    48,   1,    true};
// clang-format on

struct Traits {
  DeviceInfo info;
  Defaults defaults = gpu_defaults;
  std::int64_t max_argument_bytes = 0;
  /// Counts and offsets below this use 32-bit indices. It leaves room for a tile past the end.
  std::int64_t narrow_index_limit = (std::int64_t{1} << 31) - (std::int64_t{1} << 25);
};

}  // namespace flipfold::detail::device
