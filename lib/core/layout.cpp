#include "flipfold/layout.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/text.hpp"

namespace flipfold {
namespace {

using detail::refuse;

/// Sizes and offsets stay below this, so that the sum or difference of two cannot overflow.
constexpr std::int64_t size_limit = std::int64_t{1} << 62;

std::int64_t product(std::int64_t a, std::int64_t b, const Shape& shape) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) || result >= size_limit || result <= -size_limit) {
    refuse("shape ", to_string(shape), " or its strides overflow: sizes must stay below 2^62");
  }
  return result;
}

void require_stride_per_dim(const Shape& shape, const Strides& strides) {
  if (strides.size() != shape.size()) {
    refuse("strides ", to_string(strides), " must have one entry for each dim of shape ",
           to_string(shape));
  }
}

}  // namespace

void IndexList::refuse_rank() {
  refuse("rank is above ", max_rank, ": a shape, strides or dims can have 0 to ", max_rank,
         " entries");
}

Layout::Layout(Element element, const Shape& shape)
    : element_(element), shape_(shape), byte_strides_(shape) {
  std::int64_t stride = element.size;
  for (int d = rank() - 1; d >= 0; --d) {
    byte_strides_[d] = stride;
    stride = product(stride, std::max<std::int64_t>(shape[d], 1), shape);
  }
  measure();
}

Layout::Layout(Element element, const Shape& shape, const Strides& strides)
    : element_(element), shape_(shape) {
  require_stride_per_dim(shape, strides);
  for (const std::int64_t stride : strides) {
    byte_strides_.push_back(product(stride, element.size, shape));
  }
  measure();
}

Layout Layout::from_byte_strides(Element element, const Shape& shape, const Strides& strides) {
  require_stride_per_dim(shape, strides);
  Layout layout(element, Shape());
  for (const std::int64_t stride : strides) {
    if (stride % element.alignment() != 0) {
      refuse("strides: a step of ", stride, " bytes would misalign ", to_string(element),
             " elements; it must be a multiple of ", element.alignment());
    }
    layout.byte_strides_.push_back(product(stride, 1, shape));
  }
  layout.shape_ = shape;
  layout.measure();
  return layout;
}

Layout Layout::pitched(Element element, const Shape& shape, std::int64_t pitch) {
  if (shape.empty()) refuse("pitch needs a shape with at least one dim, not []");
  Strides strides = Layout(element, shape).byte_strides();
  if (pitch > -strides[0] && pitch < strides[0]) {
    refuse("pitch is ", pitch, " bytes, but a row of shape ", to_string(shape), " takes at least ",
           strides[0]);
  }
  strides[0] = pitch;
  return from_byte_strides(element, shape, strides);
}

void Layout::measure() {
  if (element_.size < 1 || element_.size >= size_limit) {
    refuse("element size is ", element_.size, " bytes; it must be at least 1 and below 2^62");
  }
  // Extents of 0 are left out, since reducing them away leaves a result of the remaining size.
  std::int64_t nonzero = 1;
  bool empty = false;
  low_ = 0;
  high_ = element_.size;
  for (int d = 0; d < rank(); ++d) {
    if (shape_[d] < 0) refuse("shape ", to_string(shape_), " has a negative extent");
    empty = empty || shape_[d] == 0;
    if (shape_[d] == 0) continue;
    nonzero = product(nonzero, shape_[d], shape_);
    const std::int64_t reach = product(byte_strides_[d], shape_[d] - 1, shape_);
    (reach < 0 ? low_ : high_) += reach;
    product(high_ - low_, 1, shape_);
  }
  product(nonzero, element_.size, shape_);
  size_ = empty ? 0 : nonzero;
  if (empty) low_ = high_ = 0;
}

bool Layout::is_dense() const {
  std::int64_t stride = element_.size;
  for (int d = rank() - 1; d >= 0 && size_ != 0; --d) {
    if (shape_[d] != 1 && byte_strides_[d] != stride) return false;
    stride *= shape_[d];
  }
  return true;
}

}  // namespace flipfold
