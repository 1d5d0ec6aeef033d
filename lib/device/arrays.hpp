// The arrays of a built-in reduction: the host's side of kernels/arrays.cl.
#pragma once

#include <cstdint>
#include <utility>

#include "device/launch.hpp"

namespace flipfold::detail::device {

/// The kept axes, and among them one whose `position` counts any segments.
ReduceAxes output_axes(const ReducePlan& plan);

/// The arrays that one pass has, besides its input and its output.
class PassArrays {
 public:
  /// A pass that merges reads totals, and has no mask or weights.
  PassArrays(const ReducePlan& plan, const Operands& operands, bool merging)
      : plan_(plan),
        operands_(operands),
        masked_(plan.recipe.selection.masked && !merging),
        weighted_(plan.recipe.selection.weighted && !merging) {}

  bool masked() const { return masked_; }
  bool weighted() const { return weighted_; }
  /// Of the plan's first element, in each buffer.
  std::int64_t mask_offset() const { return operands_.mask.offset + plan_.mask.offset; }
  std::int64_t weights_offset() const { return operands_.second.offset + plan_.weights.offset; }

  /// How far an offset in any of them can get from the first.
  std::int64_t reach() const;

  /// What INPUTS and `offset_at` take, but for the source's offset and the number of terms.
  void add_offsets(Arguments& arguments) const;
  /// With a stride for each input, and one more.
  void add_axes(Arguments& arguments, const char* type, const char* name, const ReduceAxes& axes,
                std::pair<const char*, Stride<ReduceAxis>> other = {}) const;
  void add_buffers(Launch& launch) const;

 private:
  const ReducePlan& plan_;
  const Operands& operands_;
  bool masked_;
  bool weighted_;
};

}  // namespace flipfold::detail::device
