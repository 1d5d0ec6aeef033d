// What the choice of a launch depends on: the device's limits, and the defaults for its class.
// CPU runtimes and GPUs want opposite geometry, so each class has its own.
#pragma once

#include <cstdint>

#include "flipfold/device.hpp"
#include "flipfold/queue.hpp"

namespace flipfold::detail::device {

struct Defaults {
  int block_size;
  /// `items_per_thread`, for each kernel.
  int move_items;
  int reduce_items;
  int merge_items;
  int tile_items;
  /// A reduction is split until each compute unit has about this many groups.
  int groups_per_unit;
  /// The grid has at most this many groups for each unit. Past that, a group takes several shares.
  int grid_per_unit;
  /// The widths of an item when a group is one thread. They shrink as the group grows, down to one
  /// 16-byte load.
  int move_pack_bytes;
  int row_pack_bytes;
  int column_pack_bytes;
  /// The accumulators that one thread can hold.
  int max_lanes;
  /// The columns that it takes side by side. Each has a place in its team's tree.
  int max_columns;
  /// See FOR_EACH_ITEM in kernels/index.cl.
  int bands;
  int max_batch;
  /// Whether a wide load must be known to be aligned. If so, an item is no wider than its alignment
  /// allows one access to be, so that a warp's accesses coalesce, and a thread takes more of them.
  bool aligns_packs;
  /// See FOLDED in kernels/reduce.cl.
  bool folds_packs;
  /// A copy of this many bytes is stored past the cache.
  std::int64_t streaming_bytes;
  /// An array of this many bytes may go by way of tiles in local memory.
  std::int64_t tiled_bytes;
  /// A copy of this many bytes into another order may go by way of tiles in a core's cache.
  std::int64_t transposed_bytes;
};

/// A CPU runtime runs a group's threads one after another, so it wants groups of one thread that
/// walk long stretches of wide packs. Tuned on PoCL 3.1 and Intel's runtime; docs/performance.md
/// has the figures.
inline constexpr Defaults cpu_defaults{.block_size = 1,
                                       .move_items = 1024,
                                       .reduce_items = 256,
                                       .merge_items = 256,
                                       .tile_items = 0,
                                       .groups_per_unit = 8,
                                       .grid_per_unit = 4096,
                                       .move_pack_bytes = 256,
                                       .row_pack_bytes = 512,
                                       .column_pack_bytes = 2048,
                                       .max_lanes = 1024,
                                       .max_columns = 1024,
                                       .bands = 4,
                                       .max_batch = 1,
                                       .aligns_packs = false,
                                       .folds_packs = false,
                                       .streaming_bytes = std::int64_t{8} << 20,
                                       .tiled_bytes = INT64_MAX,
                                       .transposed_bytes = std::int64_t{256} << 10};

/// None of this has been measured. A unit needs about 32 KiB of loads in flight: a copy has two
/// 16-byte loads from each of 2,048 threads, and a reduction, whose registers allow half as many
/// threads, has four. Eight groups for each unit are then two waves, and leave few totals to merge.
inline constexpr Defaults gpu_defaults{.block_size = 256,
                                       .move_items = 2,
                                       .reduce_items = 4,
                                       .merge_items = 8,
                                       .tile_items = 8,
                                       .groups_per_unit = 8,
                                       .grid_per_unit = 256,
                                       .move_pack_bytes = 16,
                                       .row_pack_bytes = 16,
                                       .column_pack_bytes = 16,
                                       .max_lanes = 48,
                                       .max_columns = 8,
                                       .bands = 1,
                                       .max_batch = 8,
                                       .aligns_packs = true,
                                       .folds_packs = true,
                                       .streaming_bytes = INT64_MAX,
                                       .tiled_bytes = std::int64_t{64} << 10,
                                       .transposed_bytes = INT64_MAX};

struct Traits {
  DeviceInfo info;
  Defaults defaults = gpu_defaults;
  Queue::Kind queue_kind = Queue::Kind::own;
  std::int64_t max_argument_bytes = 0;
  /// The most groups in a grid. CUDA allows this along x, the only axis that is used.
  std::int64_t max_grid = INT32_MAX;
  /// Counts and offsets below this use 32-bit indices. It leaves room for a tile past the end.
  std::int64_t narrow_index_limit = (std::int64_t{1} << 31) - (std::int64_t{1} << 25);
  /// What a group can have of local memory. CUDA allows this much to a static array.
  std::int64_t local_bytes = std::int64_t{48} << 10;
  /// Whether a group can read what another of its launch wrote. OpenCL 1.2 does not promise it.
  bool groups_see_each_other = false;

  /// Whether its defaults are those of a device that runs a group's threads side by side.
  bool is_gpu() const { return defaults.block_size > 1; }
};

}  // namespace flipfold::detail::device
