#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cpu/reverse/move_kernels.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace flipfold::detail::cpu {

/// Prefetches one side of a block of cells of `size` bytes, unless each is in a line of its own.
inline void prefetch_block(const std::byte* first, Step step, Extent extent, std::int64_t size) {
  if (extent.rows > 1 && std::abs(step.down) < std::abs(step.along)) {
    std::swap(step.down, step.along);
    std::swap(extent.rows, extent.cells);
  }
  if (std::abs(step.along) > cache_line) return;
  const std::int64_t last_cell = (extent.cells - 1) * step.along;
  const std::int64_t low = std::min<std::int64_t>(last_cell, 0);
  const std::int64_t high = std::max<std::int64_t>(last_cell, 0) + size;
  if (extent.rows > 1 && std::abs(step.down) <= high - low + cache_line) {
    const std::int64_t last_row = (extent.rows - 1) * step.down;
    prefetch_towards(step.down, first, low + std::min<std::int64_t>(last_row, 0),
                     high + std::max<std::int64_t>(last_row, 0));
  } else {
    for (std::int64_t r = 0; r < extent.rows; ++r)
      prefetch_towards(step.along, first + r * step.down, low, high);
  }
}

}  // namespace flipfold::detail::cpu
