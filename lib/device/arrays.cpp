#include "device/arrays.hpp"

namespace flipfold::detail::device {

ReduceAxes output_axes(const ReducePlan& plan) {
  ReduceAxes axes = plan.kept;
  if (!plan.recipe.selection.segmented) return axes;
  axes.push_back({plan.segments.count, 0, 0, plan.segments.output, 1, 0});
  merge_to_at_least_one(axes);
  sort_axes(axes, [](const ReduceAxis& axis) { return axis.output; });
  return axes;
}

std::int64_t PassArrays::reach() const {
  const auto of_input = [&](Stride<ReduceAxis> stride) {
    return device::reach(plan_.kept, stride) + device::reach(plan_.reduced, stride);
  };
  return std::max({of_input(&ReduceAxis::mask), of_input(&ReduceAxis::second),
                   device::reach(plan_.result, &ResultAxis::indices)});
}

void PassArrays::add_offsets(Arguments& arguments) const {
  if (masked_) arguments.add_i64("mask_offset", mask_offset());
  if (weighted_) arguments.add_i64("weights_offset", weights_offset());
  if (!plan_.recipe.selection.segmented) return;
  arguments.add_i64("offsets_offset", operands_.offsets.offset);
  arguments.add_i64("offsets_stride", plan_.segments.stride);
}

void PassArrays::add_axes(Arguments& arguments, const char* type, const char* name,
                          const ReduceAxes& axes,
                          std::pair<const char*, Stride<ReduceAxis>> other) const {
  arguments.add_axes(type, name, axes,
                     {{"source", &ReduceAxis::source},
                      {masked_ ? "mask" : nullptr, &ReduceAxis::mask},
                      {weighted_ ? "second" : nullptr, &ReduceAxis::second},
                      other});
}

void PassArrays::add_buffers(Launch& launch) const {
  if (masked_) launch.others.push_back(BufferRole::mask);
  if (weighted_) launch.others.push_back(BufferRole::second_source);
  if (plan_.recipe.selection.segmented) launch.others.push_back(BufferRole::offsets);
  if (plan_.recipe.with_indices) launch.others.push_back(BufferRole::indices);
}

}  // namespace flipfold::detail::device
