// The vector kernels that look at the offsets of segments, and that make rows of short ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

struct LengthRange {
  std::int64_t least;
  std::int64_t most;
};

/// Some segments of one dense array.
struct Ragged {
  const std::byte* data;  ///< Where offset 0 is.
  ReadLimit limit;
  const std::int64_t* offsets;
  const std::int64_t* lengths;
  std::int64_t count;
  std::int64_t longest;

  std::int64_t taken(std::int64_t i) const { return lengths[i] <= longest ? lengths[i] : 0; }
};

/// A padded row has a power of two of bytes, in this range.
inline constexpr std::int64_t least_pitch = 16;
inline constexpr std::int64_t most_pitch = 512;

/// Each of the first two takes `count + 1` offsets.
struct SegmentKernels {
  /// Whether none is negative, or below the one before it.
  bool (*never_fall)(const std::int64_t* offsets, std::int64_t count);
  LengthRange (*measure)(std::int64_t* lengths, const std::int64_t* offsets, std::int64_t count);
  std::int64_t (*count_longer)(const std::int64_t* lengths, std::int64_t count, std::int64_t than);
  /// Makes a row of `pitch` bytes of each segment. What that leaves of it, or all of it for a
  /// segment of more than `longest`, is filled with `stand_in`, an element of `size` bytes.
  void (*pad)(std::byte* to, std::int64_t pitch, const Ragged& from, int size,
              std::uint64_t stand_in);
};

const SegmentKernels& segment_kernels();

}  // namespace flipfold::detail::cpu
