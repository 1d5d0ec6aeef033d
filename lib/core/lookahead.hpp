#pragma once

#include <cstdint>

#include "core/axes.hpp"

namespace flipfold::detail {

/// Chooses the prefetch distance for a nest of loops over memory: some steps of the innermost loop
/// that is long enough for few prefetches to miss its end.
///
/// The hardware's prefetcher does not follow short rows, and falls behind a loop that has work to
/// do. One distance for the whole call costs the loops no arithmetic.
class Lookahead {
 public:
  /// What a recent core's second-level cache holds. A walk that reads less needs no prefetching.
  static constexpr std::int64_t cached_bytes = std::int64_t{1} << 20;

  /// For a walk that reads `bytes` at each place.
  explicit Lookahead(std::int64_t bytes) : bytes_(bytes) {}

  /// Puts a loop round those so far.
  void add(std::int64_t extent, std::int64_t stride) {
    if (extent <= 1 || loops_.size() == max_rank) return;
    if (stride == span_ && span_ != 0) {
      loops_.back().extent *= extent;
    } else {
      loops_.push_back({extent, stride});
    }
    span_ = extent * stride;
  }

  template <class Axis>
  void add(const Axes<Axis>& axes, Stride<Axis> stride = &Axis::source) {
    for (int d = axes.size() - 1; d >= 0; --d) add(axes[d].extent, axes[d].*stride);
  }

  /// In bytes, and of either sign.
  std::int64_t distance() const {
    std::int64_t bytes = bytes_;
    for (const Loop& loop : loops_) {
      const std::int64_t steps = ceil_div(least_bytes, bytes);
      bytes *= loop.extent;
      if (loop.extent >= 16 * steps || bytes > most_bytes) return steps * loop.stride;
    }
    return 0;
  }

 private:
  struct Loop {
    std::int64_t extent;
    std::int64_t stride;
  };

  /// Enough to cover the latency of memory.
  static constexpr std::int64_t least_bytes = 4096;
  /// No more than any second-level cache holds.
  static constexpr std::int64_t most_bytes = std::int64_t{256} << 10;

  std::int64_t bytes_;
  std::int64_t span_ = 0;  ///< Of the outermost loop.
  Axes<Loop> loops_;       ///< Innermost first.
};

}  // namespace flipfold::detail
