#include "core/checks.hpp"

#include <cstdlib>

#include "core/axes.hpp"
#include "core/backend.hpp"
#include "core/text.hpp"

namespace flipfold::detail {
namespace {

struct Dim {
  std::int64_t extent;
  std::int64_t stride;  ///< In bytes, with no sign.
};

Axes<Dim> innermost_first(const Layout& layout) {
  Axes<Dim> dims;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape()[d] > 1)
      dims.push_back({layout.shape()[d], std::abs(layout.byte_strides()[d])});
  }
  sort_axes(dims, [](const Dim& dim) { return -dim.stride; });
  return dims;
}

}  // namespace

int checked_dim(std::string_view argument, std::int64_t dim, int rank) {
  if (rank == 0) refuse(argument, " names dim ", dim, ", but an array of rank 0 has no dims");
  if (dim < -rank || dim >= rank) {
    refuse(argument, " names dim ", dim, ", but an array of rank ", rank, " allows ", -rank, " to ",
           rank - 1);
  }
  return static_cast<int>(dim < 0 ? dim + rank : dim);
}

DimSet checked_dims(std::string_view argument, const Dims& dims, int rank) {
  if (dims.is_all()) return (DimSet{1} << rank) - 1;
  DimSet set = 0;
  for (const std::int64_t dim : dims) {
    const int d = checked_dim(argument, dim, rank);
    if (contains(set, d)) {
      refuse(argument, " ", to_string(dims), " names dim ", d, " twice; each may appear once");
    }
    set |= DimSet{1} << d;
  }
  return set;
}

void check_range(std::string_view argument, Range range, std::int64_t extent) {
  if (range.start < 0 || range.start > range.stop || range.stop > extent) {
    refuse(argument, " is ", range.start, ":", range.stop,
           ", but must satisfy 0 <= start <= stop <= ", extent);
  }
}

void check_destination(const Layout& destination, Element element, const Shape& shape,
                       std::string_view argument) {
  if (destination.element() != element) {
    refuse(argument, " has type ", to_string(destination.element()), ", but the result has type ",
           to_string(element));
  }
  if (destination.shape() != shape) {
    refuse(argument, " has shape ", to_string(destination.shape()), ", but the result has shape ",
           to_string(shape));
  }
  if (destination.is_dense()) return;

  std::int64_t span = element.size;
  for (const auto [extent, stride] : innermost_first(destination)) {
    if (stride < span) {
      refuse(argument, " may overlap itself: with shape ", to_string(shape), " and byte strides ",
             to_string(destination.byte_strides()), ", the stride of ", stride,
             " must be at least ", span, ", the span of the smaller ones");
    }
    span += stride * (extent - 1);
  }
}

Strides broadcast_strides(std::string_view argument, const Layout& layout, const Shape& shape) {
  const int missing = shape.size() - layout.rank();
  bool fits = missing >= 0;
  Strides strides;
  for (int d = 0; fits && d < shape.size(); ++d) {
    const std::int64_t extent = d < missing ? 1 : layout.shape()[d - missing];
    fits = extent == 1 || extent == shape[d];
    strides.push_back(extent == 1 ? 0 : layout.byte_strides()[d - missing]);
  }
  if (!fits) {
    refuse(argument, " has shape ", to_string(layout.shape()), ", which does not broadcast to ",
           to_string(shape), ": from the last dim back, each extent must be the same or 1");
  }
  return strides;
}

bool has_holes(const Layout& layout) {
  if (layout.high() - layout.low() < least_page_bytes) return false;
  std::int64_t span = layout.element().size;
  for (const auto [extent, stride] : innermost_first(layout)) {
    if (stride - span >= least_page_bytes) return true;
    span += stride * (extent - 1);
  }
  return false;
}

int checked_knob(std::string_view knob, std::int64_t value, int limit) {
  if (value < 1 || value > limit) refuse(knob, " is ", value, ", but must be from 1 to ", limit);
  return static_cast<int>(value);
}

Overlap overlap(const RawView& a, const RawView& b) {
  const auto position = [](const RawView& view) {
    const Address at = view.address();
    return at.host != nullptr ? reinterpret_cast<std::intptr_t>(at.host)
                              : static_cast<std::intptr_t>(at.memory) + at.offset;
  };
  if (a.size() == 0 || b.size() == 0) return Overlap::none;
  const Address first = a.address();
  const bool one_space = first.host != nullptr || first.memory == b.address().memory ||
                         first.backend->queue_kind() == Queue::Kind::cuda;
  if (!one_space || position(a) + a.layout().high() <= position(b) + b.layout().low() ||
      position(b) + b.layout().high() <= position(a) + a.layout().low()) {
    return Overlap::none;
  }
  bool same = position(a) == position(b) && a.shape() == b.shape() &&
              a.layout().element() == b.layout().element();
  for (int d = 0; same && d < a.rank(); ++d) {
    same = a.shape()[d] == 1 || a.layout().byte_strides()[d] == b.layout().byte_strides()[d];
  }
  return same ? Overlap::same_view : Overlap::partial;
}

}  // namespace flipfold::detail
