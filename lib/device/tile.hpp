// Choosing a tile, and laying it out in local memory. kernels/tile.cl explains tiles, runs and
// chunks.
#pragma once

#include <cstdint>
#include <optional>

#include "device/launch.hpp"

namespace flipfold::detail::device {

/// An order of axes is a hex digit for each, in 32 bits.
inline constexpr int max_tile_rank = 8;

struct TileAxis {
  std::int64_t extent;
  std::int64_t source;       ///< In bytes. Never 0.
  std::int64_t destination;  ///< In bytes, or 0 if the axis is reduced.
  std::int64_t number;       ///< Outputs, or logical positions if the axis is reduced.
  std::int64_t span = 1;     ///< A whole tile's extent.
  std::int64_t starts = 0;   ///< What threads start in, if not the whole span.
  std::int64_t staged = 0;   ///< Bytes of the stage.
};

/// The kept axes, and then the reduced ones.
using TileAxes = InlineVector<TileAxis, max_tile_rank>;

/// The knobs of a kernel that stages tiles of an array of `bytes` bytes, or nothing if the array is
/// too small to gain, or if local memory has no room for such a tile and `other_bytes` more.
std::optional<LaunchConfig> tile_config(std::int64_t bytes, std::int64_t other_bytes,
                                        const Knobs& knobs, const Traits& traits);

struct Stretches {
  int axis;
  int count;
  std::int64_t starts;  ///< The places of a tile that are in the first.
};

/// It starts as one element, and grows as far as a group's items and its stage allow.
class Tile {
 public:
  /// `offset` is that of the element with index 0, in the source's buffer.
  Tile(const TileAxes& axes, int kept_rank, std::int64_t offset, int element_bytes,
       const LaunchConfig& config);

  const TileAxis& axis(int d) const { return axes_[d]; }
  /// The axes from `begin` to `end`, by the size of one stride.
  AxisOrder sorted(int begin, int end, std::int64_t TileAxis::* stride) const;
  /// Those of `order` that a tile extends along.
  AxisOrder spanned(AxisOrder order) const;
  /// Of the axes from `begin` to `end`: the places in a tile, and the tiles in the array.
  std::int64_t volume(int begin, int end) const;
  std::int64_t count(int begin, int end) const;

  /// Says the order in which a warp's threads will read the stage, which is then padded so that
  /// they use different banks. Call it before the tile grows.
  void read_in(AxisOrder order);
  /// Whether threads this far apart in the stage would read it more slowly than memory fills it.
  bool crowds_banks(std::int64_t stride) const;
  void limit_outputs(std::int64_t most) { max_outputs_ = most; }
  /// Extends the tile along the axes of `order` in turn, until it has this many elements of them.
  void grow(AxisOrder order, std::int64_t elements = INT32_MAX);
  /// Grows both sides' contiguous pieces, in turn.
  void grow_for_transpose(std::int64_t result_bytes);
  /// Shortens each span as far as it can without needing another tile.
  void balance();
  /// Cuts one axis of `order` into stretches, as many as leave a start for each of `threads`.
  Stretches cut(AxisOrder order, std::int64_t threads);

  /// Whether the array has a whole chunk, and enough of what a tile loads is elements.
  bool is_usable() const;
  /// The furthest that an offset on either side gets from the first.
  std::int64_t reach() const;
  TileShape shape() const;
  /// The kernel's `Tiling`.
  void add_to(Arguments& arguments) const;

 private:
  /// In the source's buffer: the array's bytes, and the chunk that holds its middle element.
  struct Bounds {
    std::int64_t low;
    std::int64_t high;
    std::int64_t middle_chunk;
  };

  Bounds bounds() const;
  /// Sets the stage's strides for the present spans, and says whether they fit.
  bool lay_out();
  void extend(int d, std::int64_t wanted);
  std::int64_t granule(int d, std::int64_t span) const;

  TileAxes axes_;
  int kept_rank_;
  std::int64_t offset_;
  int element_bytes_;
  std::int64_t max_items_;
  std::int64_t max_outputs_ = INT32_MAX;
  AxisOrder in_order_;
  int lane_axis_ = -1;  ///< The one that most of a warp's threads lie along.

  // What lay_out finds.
  unsigned in_run_ = 0;
  AxisOrder run_order_;
  int grain_ = 16;
  std::int64_t runs_ = 1;
  std::int64_t chunks_ = 1;
};

}  // namespace flipfold::detail::device
