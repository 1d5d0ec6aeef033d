#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cases/runs.hpp"
#include "oracle/hay.hpp"

namespace flipfold::conformance {

/// A reduction's dims, and where it starts. A complex sum, a pair of results, and an extreme with
/// its indices are each two of these.
struct Reduction {
  std::vector<StridedDim> kept;
  std::vector<StridedDim> reduced;
  const std::byte* source;
  const std::byte* destination;
  std::int64_t first_position;
  Hay hay;

  bool skips_nan = false;
  const std::byte* mask = nullptr;
  const std::byte* weights = nullptr;
  Index offsets = {};           ///< Of the segments, along the one reduced dim.
  Offsets segment_stride = {};  ///< From one segment's output to the next.

  bool leaves_terms_out() const { return skips_nan || mask != nullptr || !offsets.empty(); }
};

}  // namespace flipfold::conformance
