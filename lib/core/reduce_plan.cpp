#include "core/reduce_plan.hpp"

#include <algorithm>
#include <bit>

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

/// A dim that stays, in the inputs and in the results.
struct KeptDim {
  ReduceAxis input;
  ResultAxis result;
  bool is_segmented;
};

/// The strides of a mask or of weights along the source's dims. They are 0 if there is none.
class SideStrides {
 public:
  SideStrides(const OptionalInput& side, const Layout& source, InputRange& range) {
    if (!side || source.size() == 0) return;
    strides_ = broadcast_strides("", side->layout(), source.shape());
    range = {0, side->layout().high(), has_holes(side->layout())};
  }
  std::int64_t operator[](int d) const { return strides_.empty() ? 0 : strides_[d]; }

 private:
  Strides strides_;
};

void check_side(std::string_view argument, const Layout& side, Element element,
                const Shape& shape) {
  if (side.element() != element) {
    refuse(argument, " has type ", to_string(side.element()), ", but must be ", to_string(element));
  }
  broadcast_strides(argument, side, shape);
}

/// Returns how many there are.
std::int64_t checked_segments(const Layout& offsets, DimSet dims) {
  if (offsets.element() != DType::i64 || offsets.rank() != 1 || offsets.size() == 0) {
    refuse("segments is ", to_string(offsets.element()), to_string(offsets.shape()),
           ", but must be i64[k + 1], the offsets of k segments");
  }
  if (std::popcount(dims) != 1)
    refuse("segments cuts one dim, but ", std::popcount(dims), " are reduced; name one in dims");
  return offsets.size() - 1;
}

/// Makes the plan walk a dim from its other end.
void turn_round(ReducePlan& plan, KeptDim& dim) {
  const std::int64_t last = dim.input.extent - 1;
  plan.source.offset += last * dim.input.source;
  plan.weights.offset += last * dim.input.second;
  plan.mask.offset += last * dim.input.mask;
  plan.destination_offset += last * dim.result.destination;
  plan.indices_offset += last * dim.result.indices;
  dim.input = scaled(dim.input, dim.input.extent, -1);
  dim.result = scaled(dim.result, dim.result.extent, -1);
}

/// Fills `plan.kept` and `plan.result`, numbering the outputs in the source's memory order.
void number_outputs(ReducePlan& plan, Axes<KeptDim>& kept) {
  std::int64_t outputs = 1;
  for (int d = kept.size() - 1; d >= 0; outputs *= kept[d--].result.extent)
    kept[d].input.output = outputs;
  for (const KeptDim& dim : kept) {
    plan.result.push_back(dim.result);
    if (dim.is_segmented) {
      plan.segments.output = dim.input.output;
    } else {
      plan.kept.push_back(dim.input);
    }
  }
  merge_to_at_least_one(plan.kept);
  merge_to_at_least_one(plan.result);
}

}  // namespace

CheckedReduction checked_reduction(Op op, const Layout& source, const ReduceOptions& options,
                                   std::optional<DType> destination) {
  CheckedReduction checked;
  checked.dims = checked_dims("dims", options.dims, source.rank());
  checked.keepdims = options.keepdims || options.segments;
  checked.type = checked_result_type(op, source.element(), options.map,
                                     options.dtype ? options.dtype : destination,
                                     options.dtype ? "dtype" : "destination type");
  const std::int64_t parts =
      options.segments ? checked_segments(options.segments->layout(), checked.dims) : 1;
  std::int64_t terms = 1;
  for (int d = 0; d < source.rank(); ++d) {
    const bool reduced = contains(checked.dims, d);
    if (reduced) terms *= source.shape()[d];
    if (!reduced || checked.keepdims) checked.shape.push_back(reduced ? parts : source.shape()[d]);
  }
  if (results_of(op) > 1) checked.shape.push_back(results_of(op));
  checked.recipe = make_recipe(op, source.element().dtype, checked.type, options, terms);

  if (options.where) check_side("where", options.where->layout(), DType::boolean, source.shape());
  if (options.weights)
    check_side("weights", options.weights->layout(), source.element(), source.shape());
  if (options.indices)
    check_destination(options.indices->layout(), DType::i64, checked.shape, "indices");
  checked.where = options.where;
  checked.weights = options.weights;
  checked.segments = options.segments;
  checked.indices = options.indices;
  return checked;
}

ReducePlan plan_reduce(const CheckedReduction& checked, const Layout& destination,
                       const Layout& source) {
  ReducePlan plan;
  plan.recipe = checked.recipe;
  plan.source = {0, source.high(), has_holes(source)};
  const SideStrides mask(checked.where, source, plan.mask);
  const SideStrides weights(checked.weights, source, plan.weights);
  int out_dim = destination.rank();
  if (plan.recipe.results() > 1) plan.pair_stride = destination.byte_strides()[--out_dim];

  Axes<KeptDim> kept;
  const bool needs_position = plan.recipe.needs_position();
  const bool keeps_order = plan.recipe.batch_invariant;
  std::int64_t positions = needs_position ? 1 : 0;
  for (int d = source.rank() - 1; d >= 0; --d) {
    const bool reduced = contains(checked.dims, d);
    if (!reduced || checked.keepdims) --out_dim;
    KeptDim dim{.input = {.extent = source.shape()[d],
                          .source = source.size() == 0 ? 0 : source.byte_strides()[d],
                          .second = weights[d],
                          .output = 0,
                          .position = reduced ? positions : 0,
                          .mask = mask[d]},
                .result = unit_axis<ResultAxis>,
                .is_segmented = reduced && checked.segments};
    if (dim.input.extent == 1 && !dim.is_segmented) continue;
    if (!reduced || dim.is_segmented) {
      dim.result = {destination.shape()[out_dim], destination.byte_strides()[out_dim],
                    checked.indices ? checked.indices->layout().byte_strides()[out_dim] : 0};
    }
    // Every built-in operator commutes, so an axis may be read forwards, which is faster. Only
    // segments, a search for the first position and a fixed order keep its direction.
    const bool is_ordered = dim.is_segmented || (reduced && (needs_position || keeps_order));
    if (dim.input.source < 0 && !is_ordered) turn_round(plan, dim);
    if (reduced) {
      plan.reduced.push_back(dim.input);
      positions *= dim.input.extent;
    }
    if (!reduced || dim.is_segmented) kept.push_back(dim);
  }

  if (checked.segments) {
    plan.segments = {checked.segments->size() - 1, checked.segments->layout().byte_strides()[0]};
  } else {
    if (keeps_order) {
      std::reverse(plan.reduced.begin(), plan.reduced.end());
    } else {
      sort_axes(plan.reduced, distance<ReduceAxis>);
    }
    merge_to_at_least_one(plan.reduced);
  }
  sort_axes(kept, [](const KeptDim& dim) { return distance(dim.input); });
  if (is_complex(checked.type)) {
    kept.push_back(
        {kept_axis(2, size_of(plan.recipe.input), 0), {2, size_of(plan.recipe.output), 0}, false});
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
  return concat(
      "plan: ", reduce_kind_names[static_cast<std::size_t>(plan.kind)], "; ",
      to_string(plan.recipe), "; kept ",
      to_string(plan.kept, &ReduceAxis::source, &ReduceAxis::output), "; reduced ",
      to_string(plan.reduced, &ReduceAxis::source, &ReduceAxis::position),
      plan.recipe.selection.segmented ? concat(", in ", plan.segments.count, " segments") : "",
      "\n");
}

}  // namespace flipfold::detail
