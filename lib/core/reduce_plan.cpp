#include "core/reduce_plan.hpp"

#include "core/text.hpp"

namespace flipfold::detail {
namespace {

/// A row is short while folding a vector's lanes would cost more than reading the row does.
constexpr std::int64_t short_row_elements = 16;
constexpr std::int64_t short_row_bytes = 64;
/// Columns are narrow while the last, partial vector of a row is a large share of it.
constexpr std::int64_t narrow_columns = 32;
/// Below this many elements in the two innermost axes, gathering beats stepping between them.
constexpr std::int64_t small_panel = 32;

/// Takes kept axes whose `out` is the destination's stride, and makes `kept` and `result` of them.
void number_outputs(ReducePlan& plan, const Axes& kept) {
  plan.kept = plan.result = kept;
  std::int64_t outputs = 1;
  for (int d = kept.size() - 1; d >= 0; --d) {
    plan.kept[d].out = outputs;
    plan.result[d].in = 0;
    outputs *= kept[d].extent;
  }
  merge_to_at_least_one(plan.kept);
  merge_to_at_least_one(plan.result);
}

}  // namespace

Reducing checked_reduction(Op op, const Layout& source, const ReduceOptions& options,
                           std::optional<DType> destination) {
  Reducing reducing;
  reducing.op = op;
  reducing.dims = checked_dims("dims", options.dims, source.rank());
  reducing.keepdims = options.keepdims;
  reducing.type = checked_result_type(op, source.element(), options.map,
                                      options.dtype ? options.dtype : destination,
                                      options.dtype ? "dtype" : "destination type");
  std::int64_t terms = 1;
  for (int d = 0; d < source.rank(); ++d) {
    const bool reduced = contains(reducing.dims, d);
    if (reduced) terms *= source.shape()[d];
    if (!reduced || options.keepdims) reducing.shape.push_back(reduced ? 1 : source.shape()[d]);
  }
  if (op == Op::minmax) reducing.shape.push_back(2);
  reducing.recipe = make_recipe(op, source.element().dtype, reducing.type, options, terms);
  return reducing;
}

ReducePlan plan_reduce(const Reducing& reducing, const Layout& destination, const Layout& source) {
  ReducePlan plan;
  plan.recipe = reducing.recipe;
  plan.in_end = source.high();
  plan.in_has_holes = has_holes(source);
  int out_dim = destination.rank();
  if (reducing.op == Op::minmax) plan.pair_stride = destination.byte_strides()[--out_dim];

  Axes kept;
  std::int64_t position_stride = plan.recipe.indexed() ? 1 : 0;
  for (int d = source.rank() - 1; d >= 0; --d) {
    const bool reduced = contains(reducing.dims, d);
    if (!reduced || reducing.keepdims) --out_dim;
    Axis axis{source.shape()[d], source.size() == 0 ? 0 : source.byte_strides()[d],
              reduced ? position_stride : destination.byte_strides()[out_dim]};
    if (reduced) position_stride *= axis.extent;
    if (axis.extent == 1) continue;

    // Reading forwards is faster. A search for the first position keeps its direction, though.
    if (axis.in < 0 && !(reduced && plan.recipe.indexed())) {
      plan.in_offset += (axis.extent - 1) * axis.in;
      if (!reduced) plan.out_offset += (axis.extent - 1) * axis.out;
      axis = {axis.extent, -axis.in, -axis.out};
    }
    (reduced ? plan.reduced : kept).push_back(axis);
  }

  sort_axes(plan.reduced, distance);
  merge_to_at_least_one(plan.reduced);
  sort_axes(kept, distance);
  if (is_complex(reducing.type)) {
    kept.push_back({2, size_of(plan.recipe.input), size_of(plan.recipe.output)});
  }
  number_outputs(plan, kept);
  plan.kind = classify(plan.kept, plan.reduced, size_of(plan.recipe.input));
  return plan;
}

ReduceKind classify(const Axes& kept, const Axes& reduced, std::int64_t size) {
  const Axis& across = kept.back();
  const Axis& along = reduced.back();
  if (volume(kept) == 0 || volume(reduced) == 0) return ReduceKind::general;

  if (along.in == size) {
    if (along.extent > short_row_elements && along.extent * size > short_row_bytes) {
      return ReduceKind::rows;
    }
    if (across.extent > 1 && along.extent * across.extent >= small_panel) {
      return ReduceKind::short_rows;
    }
    return across.extent == 1 ? ReduceKind::rows : ReduceKind::general;
  }
  if (across.in == size) {
    if (across.extent >= narrow_columns) return ReduceKind::columns;
    if (along.extent * across.extent < small_panel) return ReduceKind::general;
    return along.in == across.extent * size ? ReduceKind::narrow_columns : ReduceKind::columns;
  }
  return ReduceKind::general;
}

std::string to_string(const ReducePlan& plan) {
  return concat("plan: ", reduce_kind_names[static_cast<std::size_t>(plan.kind)], "; ",
                to_string(plan.recipe), "; kept ", to_string(plan.kept), "; reduced ",
                to_string(plan.reduced), "\n");
}

}  // namespace flipfold::detail
