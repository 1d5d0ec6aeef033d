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

/// Fills `plan.kept` and `plan.result`, numbering the outputs in the source's memory order.
void number_outputs(ReducePlan& plan, const MoveAxes& kept) {
  std::int64_t outputs = 1;
  for (const MoveAxis& axis : kept) {
    plan.kept.push_back(kept_axis(axis.extent, axis.source, 0));
    plan.result.push_back({axis.extent, axis.destination});
  }
  for (int d = kept.size() - 1; d >= 0; outputs *= kept[d--].extent) plan.kept[d].output = outputs;
  merge_to_at_least_one(plan.kept);
  merge_to_at_least_one(plan.result);
}

}  // namespace

CheckedReduction checked_reduction(Op op, const Layout& source, const ReduceOptions& options,
                                   std::optional<DType> destination) {
  CheckedReduction checked;
  checked.dims = checked_dims("dims", options.dims, source.rank());
  checked.keepdims = options.keepdims;
  checked.type = checked_result_type(op, source.element(), options.map,
                                     options.dtype ? options.dtype : destination,
                                     options.dtype ? "dtype" : "destination type");
  std::int64_t terms = 1;
  for (int d = 0; d < source.rank(); ++d) {
    const bool reduced = contains(checked.dims, d);
    if (reduced) terms *= source.shape()[d];
    if (!reduced || options.keepdims) checked.shape.push_back(reduced ? 1 : source.shape()[d]);
  }
  const int results = facts(facts(op).combine).results;
  if (results > 1) checked.shape.push_back(results);
  checked.recipe = make_recipe(op, source.element().dtype, checked.type, options, terms);
  return checked;
}

ReducePlan plan_reduce(const CheckedReduction& checked, const Layout& destination,
                       const Layout& source) {
  ReducePlan plan;
  plan.recipe = checked.recipe;
  plan.source_end = source.high();
  plan.source_has_holes = has_holes(source);
  int out_dim = destination.rank();
  if (plan.recipe.results() > 1) plan.pair_stride = destination.byte_strides()[--out_dim];

  MoveAxes kept;
  const bool needs_position = plan.recipe.needs_position();
  std::int64_t positions = needs_position ? 1 : 0;
  for (int d = source.rank() - 1; d >= 0; --d) {
    const bool reduced = contains(checked.dims, d);
    if (!reduced || checked.keepdims) --out_dim;
    if (source.shape()[d] == 1) continue;
    MoveAxis axis{source.shape()[d], source.size() == 0 ? 0 : source.byte_strides()[d],
                  reduced ? 0 : destination.byte_strides()[out_dim]};
    // Every built-in operator commutes, so an axis may be read forwards, which is faster. Only a
    // search for the first position keeps its direction.
    if (axis.source < 0 && !(reduced && needs_position)) {
      plan.source_offset += (axis.extent - 1) * axis.source;
      plan.destination_offset += (axis.extent - 1) * axis.destination;
      axis = scaled(axis, axis.extent, -1);
    }
    if (reduced) {
      plan.reduced.push_back(reduced_axis(axis.extent, axis.source, positions));
      positions *= axis.extent;
    } else {
      kept.push_back(axis);
    }
  }

  sort_axes(plan.reduced, distance<ReduceAxis>);
  merge_to_at_least_one(plan.reduced);
  sort_axes(kept, distance<MoveAxis>);
  if (is_complex(checked.type)) {
    kept.push_back({2, size_of(plan.recipe.input), size_of(plan.recipe.output)});
  }
  number_outputs(plan, kept);
  plan.kind = classify(plan.kept, plan.reduced, size_of(plan.recipe.input));
  return plan;
}

ReduceKind classify(const ReduceAxes& kept, const ReduceAxes& reduced, std::int64_t size) {
  const ReduceAxis& across = kept.back();
  const ReduceAxis& along = reduced.back();
  if (volume(kept) == 0 || volume(reduced) == 0) return ReduceKind::general;

  if (along.source == size) {
    if (along.extent > short_row_elements && along.extent * size > short_row_bytes) {
      return ReduceKind::rows;
    }
    if (across.extent > 1 && along.extent * across.extent >= small_panel) {
      return ReduceKind::short_rows;
    }
    return across.extent == 1 ? ReduceKind::rows : ReduceKind::general;
  }
  if (across.source == size) {
    if (across.extent >= narrow_columns) return ReduceKind::columns;
    if (along.extent * across.extent < small_panel) return ReduceKind::general;
    return along.source == across.extent * size ? ReduceKind::narrow_columns : ReduceKind::columns;
  }
  return ReduceKind::general;
}

std::string to_string(const ReducePlan& plan) {
  return concat("plan: ", reduce_kind_names[static_cast<std::size_t>(plan.kind)], "; ",
                to_string(plan.recipe), "; kept ",
                to_string(plan.kept, &ReduceAxis::source, &ReduceAxis::output), "; reduced ",
                to_string(plan.reduced, &ReduceAxis::source, &ReduceAxis::position), "\n");
}

}  // namespace flipfold::detail
