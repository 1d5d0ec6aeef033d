// Axes are what is left of dims once the planner has dropped, sorted and merged them.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "flipfold/inline_vector.hpp"
#include "flipfold/layout.hpp"

namespace flipfold::detail {

/// A loop of `extent` steps, each of which moves by `in` on the input side and by `out` on the
/// output side. Each plan says what its two sides count.
struct Axis {
  std::int64_t extent;
  std::int64_t in;
  std::int64_t out;

  bool operator==(const Axis&) const = default;
};

/// Outermost first. The spare slot is for the bytes of an element, or the parts of a complex one.
using Axes = InlineVector<Axis, max_rank + 1>;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// The product of the extents.
inline std::int64_t volume(const Axes& axes) {
  std::int64_t product = 1;
  for (const Axis& axis : axes) product *= axis.extent;
  return product;
}

/// The axis that steps through `axis` in chunks of `size`. The last chunk may be partial.
constexpr Axis in_chunks(const Axis& axis, std::int64_t size) {
  if (size >= axis.extent) return {axis.extent == 0 ? 0 : 1, 0, 0};
  return {ceil_div(axis.extent, size), axis.in * size, axis.out * size};
}

/// A key for `sort_axes`. Broadcast axes go outermost, which leaves the innermost place to one that
/// can be loaded.
inline std::int64_t distance(const Axis& axis) {
  return axis.in == 0 ? INT64_MAX : std::abs(axis.in);
}

/// Puts the largest key first. Stable and free of allocation, which std::stable_sort is not.
void sort_axes(Axes& axes, auto key) {
  for (int i = 1; i < axes.size(); ++i) {
    for (int j = i; j > 0 && key(axes[j - 1]) < key(axes[j]); --j) std::swap(axes[j - 1], axes[j]);
  }
}

/// Drops axes of extent 1, and joins neighbours that step like one axis on both sides.
void merge_axes(Axes& axes);

inline void merge_to_at_least_one(Axes& axes) {
  merge_axes(axes);
  if (axes.empty()) axes.push_back({1, 0, 0});
}

/// No system has smaller pages.
inline constexpr std::int64_t least_page_bytes = 4096;

/// Whether a whole page may lie between two elements of `layout`.
bool has_holes(const Layout& layout);

using flipfold::to_string;
/// As in "8x(32,4) 8x(4,0)": extent, then the two strides.
std::string to_string(const Axes& axes);

/// Visits the positions of some axes in row-major order. It divides only when it is placed.
class Odometer {
 public:
  /// Starts at the `position`th. `axes` must outlive the odometer.
  Odometer(const Axes& axes, std::int64_t position) : axes_(axes) {
    for (int d = axes.size() - 1; d >= 0; --d) {
      std::int64_t& index = index_[static_cast<std::size_t>(d)];
      index = 0;
      if (position == 0) continue;
      index = position % axes[d].extent;
      position /= axes[d].extent;
      in_ += index * axes[d].in;
      out_ += index * axes[d].out;
    }
  }

  std::int64_t in() const { return in_; }
  std::int64_t out() const { return out_; }
  std::int64_t index(int axis) const { return index_[static_cast<std::size_t>(axis)]; }

  void advance() { step(axes_.size() - 1); }

  /// Skips what is left of the innermost axis.
  void next_row() { step(axes_.size() - 2); }

 private:
  /// Steps the axis `innermost`, with carry, and rewinds those inside it.
  void step(int innermost) {
    for (int d = axes_.size() - 1; d >= 0; --d) {
      const Axis& axis = axes_[d];
      std::int64_t& index = index_[static_cast<std::size_t>(d)];
      if (d <= innermost && index + 1 < axis.extent) {
        ++index;
        in_ += axis.in;
        out_ += axis.out;
        return;
      }
      in_ -= index * axis.in;
      out_ -= index * axis.out;
      index = 0;
    }
  }

  const Axes& axes_;
  std::int64_t in_ = 0;
  std::int64_t out_ = 0;
  std::array<std::int64_t, max_rank + 1> index_;
};

}  // namespace flipfold::detail
