#include "core/custom_plan.hpp"

#include "core/text.hpp"

namespace flipfold::detail {
namespace {

ValueType type_in_memory(const RawView& view, const ValueType& taken) {
  const ValueType given{view.layout().element(), 2};
  return taken.element == DType::f32 && is_half(given) ? given : taken;
}

}  // namespace

void check_values(std::string_view argument, const RawView& view, const ValueType& type) {
  const Layout& layout = view.layout();
  if (layout.element() != type.element) {
    refuse(argument, " has type ", to_string(layout.element()), ", but this reduction needs ",
           to_string(type.element));
  }
  const Address first = view.address();
  std::int64_t bits =
      first.host != nullptr ? reinterpret_cast<std::intptr_t>(first.host) : first.offset;
  for (int d = 0; d < layout.rank(); ++d)
    bits |= layout.shape()[d] > 1 ? layout.byte_strides()[d] : 0;
  if (layout.size() != 0 && bits % type.alignment != 0) {
    refuse(argument, " is misaligned: its start and its strides must be multiples of ",
           type.alignment, " bytes");
  }
}

Shape source_shape(const CustomCall& call) {
  const Shape& x = call.x.shape();
  const Shape& y = call.y.shape();
  Shape shape = x.size() >= y.size() ? x : y;
  const Shape& other = x.size() >= y.size() ? y : x;
  for (int d = 0; d < other.size(); ++d) {
    std::int64_t& extent = shape[shape.size() - other.size() + d];
    if (extent == 1) extent = other[d];
    if (other[d] != 1 && other[d] != extent) {
      refuse("second source has shape ", to_string(y), ", but the first has shape ", to_string(x),
             ", and they do not broadcast: from the last dim back, extents must be the same or 1");
    }
  }
  return shape;
}

DimSet check_custom(const CustomCall& call) {
  const Signature& types = call.reduction->signature();
  check_values("source", call.x, type_in_memory(call.x, types.x));
  check_values("second source", call.y, type_in_memory(call.y, types.y));
  // A Layout refuses a shape whose size overflows.
  const Shape shape = call.x.shape() == call.y.shape()
                          ? call.x.shape()
                          : Layout(DType::u8, source_shape(call)).shape();
  const DimSet dims = checked_dims("dims", call.options.dims, shape.size());
  for (int d = 0; d < shape.size(); ++d) {
    if (shape[d] == 0 && contains(dims, d) && call.reduction->init() == nullptr) {
      refuse("source is empty along dims, and a reduction of nothing is undefined without an init");
    }
  }
  return dims;
}

Shape result_shape(const Shape& source, DimSet dims, bool keepdims) {
  Shape shape;
  for (int d = 0; d < source.size(); ++d) {
    if (!contains(dims, d) || keepdims) shape.push_back(contains(dims, d) ? 1 : source[d]);
  }
  return shape;
}

CustomPlan plan_custom(const CustomCall& call, DimSet dims, const Layout& destination) {
  struct KeptDim {
    ReduceAxis input;
    std::int64_t destination;
  };
  const Signature& types = call.reduction->signature();
  CustomPlan plan{.reduction = call.reduction,
                  .x = type_in_memory(call.x, types.x),
                  .y = type_in_memory(call.y, types.y),
                  .kept = {},
                  .reduced = {},
                  .result = {}};
  Axes<KeptDim> kept;
  const Shape shape = source_shape(call);
  const Strides x = broadcast_strides("source", call.x.layout(), shape);
  const Strides y = broadcast_strides("second source", call.y.layout(), shape);
  const bool empty = call.x.size() == 0 || call.y.size() == 0;
  for (int d = 0, out_dim = 0; d < shape.size(); ++d) {
    const ReduceAxis axis{shape[d], empty ? 0 : x[d], empty ? 0 : y[d], 0, 0, 0};
    if (contains(dims, d)) {
      plan.reduced.push_back(axis);
    } else {
      kept.push_back({axis, destination.byte_strides()[out_dim]});
    }
    if (!contains(dims, d) || call.options.keepdims) ++out_dim;
  }

  sort_axes(kept, [](const KeptDim& dim) { return distance(dim.input); });
  for (const KeptDim& dim : kept) {
    plan.kept.push_back(dim.input);
    plan.result.push_back({dim.input.extent, dim.destination, 0});
  }
  if (call.reduction->signature().commutative) sort_axes(plan.reduced, distance<ReduceAxis>);
  merge_to_at_least_one(plan.kept);
  merge_to_at_least_one(plan.reduced);
  merge_to_at_least_one(plan.result);
  return plan;
}

std::string to_string(const CustomPlan& plan) {
  const Signature& types = plan.reduction->signature();
  return concat("plan: custom; ", types.commutative ? "in any order" : "in order", ", to ",
                to_string(types.result().element),
                plan.reduction->init() != nullptr ? " with init" : "", "; kept ",
                to_string(plan.kept, &ReduceAxis::source, &ReduceAxis::second), "; reduced ",
                to_string(plan.reduced, &ReduceAxis::source, &ReduceAxis::second), "\n");
}

}  // namespace flipfold::detail
