// The planner for reductions with a user's operator.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/axes.hpp"
#include "core/checks.hpp"
#include "flipfold/custom_erased.hpp"

namespace flipfold::detail {

/// Outputs are numbered row-major over `kept`, and terms over `reduced`. Unless the operator
/// commutes, the reduced axes are in the order of their dims. No axis is flipped.
struct CustomPlan {
  std::shared_ptr<const CustomReduction> reduction;
  /// The elements of the two arrays. They are the signature's, or 16-bit floats for its floats.
  ValueType x;
  ValueType y;

  /// Each of the three has at least one axis.
  ReduceAxes kept;
  ReduceAxes reduced;
  ResultAxes result;

  std::int64_t outputs() const { return volume(kept); }
  std::int64_t terms() const { return volume(reduced); }
};

/// That of the two arrays, once they are broadcast to each other.
Shape source_shape(const CustomCall& call);

/// Checks all but the destination and the knobs, and returns the dims that are reduced.
DimSet check_custom(const CustomCall& call);

Shape result_shape(const Shape& source, DimSet dims, bool keepdims);

/// Whether it is an `f16` or a `bf16`.
constexpr bool is_half(const ValueType& type) {
  return is_float(type.element.dtype) && type.size() == 2;
}

/// The view's elements are of this type, and each is where C++ may read one.
void check_values(std::string_view argument, const RawView& view, const ValueType& type);

CustomPlan plan_custom(const CustomCall& call, DimSet dims, const Layout& destination);

std::string to_string(const CustomPlan& plan);

}  // namespace flipfold::detail
