// The planner for reductions: which elements go to which output, in the order of memory.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/axes.hpp"
#include "core/checks.hpp"
#include "core/recipe.hpp"

namespace flipfold::detail {

/// What the input looks like in memory. A letter stands for the output that an element goes to.
enum class ReduceKind : std::uint8_t {
  rows,            ///< aaaaaaaa bbbbbbbb   the dense axis is reduced
  short_rows,      ///< aaa bbb ccc ddd     the same, but a vector spans several outputs
  columns,         ///< abcdefgh abcdefgh   the dense axis is kept
  narrow_columns,  ///< abc abc abc abc     the same, but a vector spans several rows
  general,         ///< No axis is dense, or the dense ones are too short to load.
};

inline constexpr std::array<std::string_view, 5> reduce_kind_names{"rows", "short rows", "columns",
                                                                   "narrow columns", "general"};

/// Where a plan reads an input, in bytes from its first element.
struct InputRange {
  std::int64_t offset = 0;  ///< Of the element at which the plan's axes start.
  std::int64_t end = 0;     ///< Just past its last byte.
  bool has_holes = false;   ///< A page before `end` may hold none of it.
};

/// The cuts of a plan's one reduced axis.
struct Segments {
  std::int64_t count = 1;
  std::int64_t stride = 0;  ///< From one offset to the next, in bytes.
  std::int64_t output = 0;  ///< From the number of one segment's output to the next one's.
};

/// Outputs are numbered row-major over `kept`, and over any segments, which take the reduced axis's
/// place in memory among them. `result` holds the same numbering with the destination's strides, so
/// that how the destination lies never limits how the input is read.
struct ReducePlan {
  ReduceKind kind;
  Recipe recipe;

  /// Each of the three has at least one axis, and the smallest input stride last. For a recipe that
  /// is batch-invariant, `reduced` is in the order of the dims instead.
  ReduceAxes kept;
  ReduceAxes reduced;
  ResultAxes result;

  InputRange source;
  InputRange mask;
  InputRange weights;
  Segments segments;
  /// In bytes from each array's first element.
  std::int64_t destination_offset = 0;
  std::int64_t indices_offset = 0;
  std::int64_t pair_stride = 0;  ///< From an output's first result to its second, if it has two.

  std::int64_t outputs() const { return volume(kept) * segments.count; }
  std::int64_t elements() const { return volume(kept) * terms(); }
  /// Of each output, before any is left out; or of all its segments together.
  std::int64_t terms() const { return volume(reduced); }
};

/// A reduction's arguments, all checked except the destination, the knobs and the offsets' values.
struct CheckedReduction {
  DimSet dims;
  bool keepdims;
  DType type;  ///< The result's.
  Shape shape;
  Recipe recipe;
  OptionalInput where;
  OptionalInput weights;
  OptionalInput segments;
  OptionalOutput indices;
};

/// `destination` is the type of the array that will take the result, if there is one already.
CheckedReduction checked_reduction(Op op, const Layout& source, const ReduceOptions& options,
                                   std::optional<DType> destination);

ReducePlan plan_reduce(const CheckedReduction& checked, const Layout& destination,
                       const Layout& source);

/// Names the layout of `kept` and `reduced`, for elements of `size` bytes.
ReduceKind classify(const ReduceAxes& kept, const ReduceAxes& reduced, std::int64_t size);

std::string to_string(const ReducePlan& plan);

}  // namespace flipfold::detail
