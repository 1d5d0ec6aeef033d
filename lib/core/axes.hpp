// An axis is one loop of a plan: what is left of the dims once the planner has dropped those of
// extent 1, sorted the rest and merged neighbours. It has an extent, and a stride for each operand.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "core/text.hpp"
#include "flipfold/inline_vector.hpp"
#include "flipfold/layout.hpp"

namespace flipfold::detail {

// No member of an axis has a default, so that a list of axes leaves its unused slots alone.

/// An axis of a copy. Its strides are in bytes.
struct MoveAxis {
  std::int64_t extent;
  std::int64_t source;
  std::int64_t destination;

  static constexpr void for_each_stride(const auto& visit) {
    visit(&MoveAxis::source);
    visit(&MoveAxis::destination);
  }
};

/// An axis of a reduction's input. A stride that the reduction does not use is 0.
struct ReduceAxis {
  std::int64_t extent;
  std::int64_t source;    ///< In bytes.
  std::int64_t second;    ///< In bytes, of the weights, or of the other array of a `zip`.
  std::int64_t output;    ///< In outputs, if the axis is kept.
  std::int64_t position;  ///< In logical positions, if it is reduced and the operator needs them.
  std::int64_t mask;      ///< In bytes.

  static constexpr void for_each_stride(const auto& visit) {
    visit(&ReduceAxis::source);
    visit(&ReduceAxis::second);
    visit(&ReduceAxis::output);
    visit(&ReduceAxis::position);
    visit(&ReduceAxis::mask);
  }
  bool operator==(const ReduceAxis&) const = default;
};

constexpr ReduceAxis kept_axis(std::int64_t extent, std::int64_t source, std::int64_t output) {
  return {extent, source, 0, output, 0, 0};
}
constexpr ReduceAxis reduced_axis(std::int64_t extent, std::int64_t source, std::int64_t position) {
  return {extent, source, 0, 0, position, 0};
}

/// An axis of a reduction's destination. Its strides are in bytes.
struct ResultAxis {
  std::int64_t extent;
  std::int64_t destination;
  std::int64_t indices;

  static constexpr void for_each_stride(const auto& visit) {
    visit(&ResultAxis::destination);
    visit(&ResultAxis::indices);
  }
};

/// Outermost first. The spare slot is for the bytes of an element, or the parts of a complex one.
template <class Axis>
using Axes = InlineVector<Axis, max_rank + 1>;
using MoveAxes = Axes<MoveAxis>;
using ReduceAxes = Axes<ReduceAxis>;
using ResultAxes = Axes<ResultAxis>;

/// Names one of an axis's strides, as `&MoveAxis::source` does.
template <class Axis>
using Stride = std::int64_t Axis::*;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The product of the extents.
template <class Axis>
std::int64_t volume(const Axes<Axis>& axes) {
  std::int64_t product = 1;
  for (const Axis& axis : axes) product *= axis.extent;
  return product;
}

/// An axis of `extent` steps, each as long as `factor` steps of `axis`.
template <class Axis>
constexpr Axis scaled(const Axis& axis, std::int64_t extent, std::int64_t factor) {
  Axis result{};
  result.extent = extent;
  Axis::for_each_stride([&](Stride<Axis> stride) { result.*stride = axis.*stride * factor; });
  return result;
}

/// The offsets that are `steps` steps of `axis` past `at`.
template <class Axis>
constexpr Axis advanced(Axis at, const Axis& axis, std::int64_t steps) {
  Axis::for_each_stride([&](Stride<Axis> stride) { at.*stride += steps * axis.*stride; });
  return at;
}

/// An axis of one step.
template <class Axis>
inline constexpr Axis unit_axis = scaled(Axis{}, 1, 0);

/// The axis that steps through `axis` in chunks of `size`. The last chunk may be partial.
template <class Axis>
constexpr Axis in_chunks(const Axis& axis, std::int64_t size) {
  if (size >= axis.extent) return scaled(axis, axis.extent == 0 ? 0 : 1, 0);
  return scaled(axis, ceil_div(axis.extent, size), size);
}

/// How far apart an axis's elements lie in the source. A broadcast axis counts as the furthest, so
/// that sorting leaves the innermost place to an axis that can be loaded.
std::int64_t distance(const auto& axis) {
  return axis.source == 0 ? INT64_MAX : std::abs(axis.source);
}

/// Puts the largest key first. Stable and free of allocation, which std::stable_sort is not.
template <class Axis>
void sort_axes(Axes<Axis>& axes, auto key) {
  for (int i = 1; i < axes.size(); ++i) {
    for (int j = i; j > 0 && key(axes[j - 1]) < key(axes[j]); --j) std::swap(axes[j - 1], axes[j]);
  }
}

/// Drops axes of extent 1, and joins neighbours that step like one axis in every operand.
template <class Axis>
void merge_axes(Axes<Axis>& axes) {
  int count = 0;
  for (Axis axis : axes) {
    if (axis.extent == 1) continue;
    bool joins = count > 0;
    Axis::for_each_stride([&](Stride<Axis> stride) {
      joins = joins && axes[count - 1].*stride == axis.*stride * axis.extent;
    });
    if (joins) axis.extent *= axes[--count].extent;
    axes[count++] = axis;
  }
  axes.truncate(count);
}

template <class Axis>
void merge_to_at_least_one(Axes<Axis>& axes) {
  merge_axes(axes);
  if (axes.empty()) axes.push_back(unit_axis<Axis>);
}

using flipfold::to_string;

/// As in "8x(32,4) 8x(4,0)": each extent, and two of its strides.
template <class Axis>
std::string to_string(const Axes<Axis>& axes, Stride<Axis> first, Stride<Axis> second) {
  std::string text;
  for (const Axis& axis : axes)
    text += concat(text.empty() ? "" : " ", axis.extent, "x(", axis.*first, ",", axis.*second, ")");
  return text.empty() ? "none" : text;
}

/// Visits the indices of some axes in row-major order. `odometer->source` is the offset that it has
/// reached in the source, and so on for each stride. Only its constructor divides.
template <class Axis>
class Odometer {
 public:
  /// Starts at the `number`th index. `axes` must outlive the odometer.
  Odometer(const Axes<Axis>& axes, std::int64_t number) : axes_(axes) {
    for (int d = axes.size() - 1; d >= 0; --d) {
      index_[d] = 0;
      if (number == 0) continue;
      move(d, number % axes[d].extent);
      number /= axes[d].extent;
    }
  }

  const Axis& offsets() const { return offsets_; }
  const Axis* operator->() const { return &offsets_; }
  std::int64_t index(int axis) const { return index_[axis]; }

  void advance() { step(axes_.size() - 1); }
  /// Skips what is left of the innermost axis.
  void next_row() { step(axes_.size() - 2); }

 private:
  void move(int d, std::int64_t steps) {
    const Axis& axis = axes_[d];
    index_[d] += steps;
    Axis::for_each_stride([&](Stride<Axis> stride) { offsets_.*stride += steps * axis.*stride; });
  }

  /// Steps the axis `innermost`, with carry, and rewinds those inside it.
  void step(int innermost) {
    for (int d = axes_.size() - 1; d >= 0; --d) {
      if (d <= innermost && index_[d] + 1 < axes_[d].extent) return move(d, 1);
      if (index_[d] != 0) move(d, -index_[d]);
    }
  }

  const Axes<Axis>& axes_;
  Axis offsets_{};
  std::array<std::int64_t, max_rank + 1> index_;
};

}  // namespace flipfold::detail
