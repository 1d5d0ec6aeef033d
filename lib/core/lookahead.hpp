#pragma once

#include <cstdint>

#include "core/axes.hpp"

namespace flipfold::detail {

/// How far from what it reads a walk over memory should prefetch. The answer is one distance for
/// the whole walk: some steps of its innermost loop that is long enough for few to miss its end.
class Lookahead {
 public:
  /// No more than a second-level cache holds. A walk that reads less needs no prefetching.
  static constexpr std::int64_t most_bytes = std::int64_t{256} << 10;

  /// For a walk that reads `bytes` at each place.
  explicit Lookahead(std::int64_t bytes) : bytes_(bytes) {}

  /// Puts a loop round those so far.
  void add(std::int64_t extent, std::int64_t stride) {
    if (extent <= 1 || loops_.size() == max_rank) return;
    if (stride == span_ && span_ != 0) {
      loops_.back().extent *= extent;
    } else {
      loops_.push_back({extent, stride, 0});
    }
    span_ = extent * stride;
  }

  void add(const Axes& axes, std::int64_t Axis::* side = &Axis::in) {
    for (int d = axes.size() - 1; d >= 0; --d) add(axes[d].extent, axes[d].*side);
  }

  /// In bytes, and of either sign.
  std::int64_t distance() const {
    std::int64_t bytes = bytes_;
    for (const Axis& loop : loops_) {
      const std::int64_t steps = ceil_div(least_bytes, bytes);
      bytes *= loop.extent;
      if (loop.extent >= 16 * steps || bytes > most_bytes) return steps * loop.in;
    }
    return 0;
  }

 private:
  /// Enough to cover the latency of memory.
  static constexpr std::int64_t least_bytes = 4096;

  std::int64_t bytes_;
  std::int64_t span_ = 0;  ///< Of the outermost loop.
  Axes loops_;             ///< Innermost first.
};

}  // namespace flipfold::detail
