#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/tiling.hpp"
#include "cpu/runtime/host_memory.hpp"
#include "cpu/simd/convert_kernels.hpp"
#include "cpu/simd/transpose_kernels.hpp"

namespace flipfold::detail::cpu {

/// Makes the panel of each step: where it lies if the kernels can read it there, and otherwise in
/// a cache-sized scratch tile.
class PanelReader {
 public:
  static constexpr std::int64_t scratch_bytes(std::int64_t width) {
    return 2 * Arena::piece_bytes(scratch_tile_bytes / 8) + Arena::piece_bytes(width);
  }

  PanelReader(const ReducePlan& plan, const Tiling& tiling, bool converts, const std::byte* source,
              Arena& arena);

  /// Moves to the tile at `tile`, and returns how many lanes it has.
  std::int64_t start(const Odometer<ReduceAxis>& tile);

  /// Valid until the next call.
  const Panel& read(const Odometer<ReduceAxis>& step);

 private:
  void gather();
  void transpose();
  void convert();
  void move_to(const std::byte* tile, std::int64_t rows, std::int64_t length, int size);

  /// Updated in place, to avoid a store-forwarding stall.
  Panel panel_{};
  const ReducePlan& plan_;
  const Tiling& tiling_;
  const std::byte* source_;
  int size_;
  Convert convert_ = nullptr;
  MapInPlace map_ = nullptr;
  std::byte* moved_;
  std::byte* converted_;
  std::int64_t* offsets_;  ///< When gathering, of each run's elements from the tile's.
  std::int64_t tile_offset_ = 0;
  std::int64_t outputs_ = 0;
};

}  // namespace flipfold::detail::cpu
