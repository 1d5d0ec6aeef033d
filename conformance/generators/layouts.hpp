// Random shapes and strides, drawn in two steps: first a pattern that a family shares, and then the
// long extents of each case.
#pragma once

#include <cstdint>
#include <optional>

#include "generators/focus.hpp"

namespace flipfold::conformance {

/// A shape in which some extents are yet to be drawn.
struct ShapePattern {
  static constexpr std::int64_t long_extent = -1;
  Index extents;
};

ShapePattern draw_shape_pattern(const Focus& focus);

/// Long extents gather around multiples of the powers of two, and of `tile`.
Index draw_shape(const ShapePattern& pattern, std::int64_t max_elements, std::int64_t tile);

/// How a view was cut from a dense array. It fits any shape of its rank.
struct StridePattern {
  Index order;  ///< The dims, from the outermost in memory to the innermost.
  Index steps;  ///< Of either sign, or 0 to broadcast.
  Index padding;
};

StridePattern row_major_pattern(std::size_t rank);

StridePattern draw_stride_pattern(std::size_t rank, bool may_broadcast);

Index strides_for(const StridePattern& pattern, const Index& shape);

}  // namespace flipfold::conformance
