#include "generators/fit.hpp"

#include <algorithm>

#include "flipfold/error.hpp"
#include "generators/edits.hpp"
#include "generators/family.hpp"

namespace flipfold::conformance {
namespace {

void fit_result(Case& c, const Support& support) {
  for (const std::optional<DType> type :
       {std::optional<DType>(), {c.element.dtype}, {DType::f32}, {DType::f64}}) {
    if (support.allows_result(c) && is_valid_recipe(c)) return;
    c.out_type.reset();
    c.dtype = type;
  }
}

void fit_shape(Case& c, const Support& support) {
  while (c.shape.size() > 1 && !support.allows_rank(std::ssize(c.shape))) c = merged(c, 0);
  for (const std::optional<Index>& dims :
       {std::optional(Index{-1}), std::optional<Index>(), std::optional(Index{0})}) {
    if (support.allows_dims(c)) break;
    c.dims = dims;
    c.destination.strides.reset();
    c.range.reset();
  }
  if (c.keepdims && !support.allows("options", "keepdims")) {
    c.keepdims = false;
    c.destination.strides.reset();
  }
}

void fit_view(Placement& placement, const char* key, const Index& shape, const Support& support) {
  if (!support.allows(key, "offset")) placement.offset = 0;
  if (placement.strides && !support.allows(key, "negative")) {
    for (std::int64_t& stride : *placement.strides) stride = std::abs(stride);
  }
  if (!support.allows_view(key, shape, placement)) placement.strides.reset();
}

Case fitted(Case c, const Support& support) {
  for (const auto& [knob, member] : knobs) {
    if (c.*member) c.*member = support.nearest(knob, *(c.*member));
  }
  if (!support.allows("options", "range")) c.range.reset();
  if (!support.allows("options", "init")) c.init.reset();
  if (!support.allows("options", "map") || !support.allows("maps", name(c.map)))
    c.map = Map::identity;
  for (const Form form : {Form::into, Form::allocating, Form::in_place}) {
    if (support.allows("forms", form_names[static_cast<std::size_t>(c.form)])) break;
    c.form = form;
    c.destination = {};
    c.out_type.reset();
  }
  if (!support.allows_result(c)) fit_result(c, support);
  fit_shape(c, support);
  fit_view(c.source, "layouts", c.shape, support);
  fit_view(c.destination, "out_layouts", destination_shape(c), support);
  return c;
}

bool is_a_case(const Case& c) {
  try {
    parse_case(to_string(c));
    return true;
  } catch (const InvalidArgument&) {
    return false;
  }
}

}  // namespace

std::optional<Focus> narrowed(Focus focus, std::span<const Support> supports) {
  const auto has = [&](const std::optional<Op>& op, Element type) {
    return std::any_of(supports.begin(), supports.end(), [&](const Support& one) {
      return one.allows_recipe(op, type) && one.has_features(focus.exact, !focus.operators.empty(),
                                                             focus.group != GroupChoice::none);
    });
  };
  std::vector<std::optional<Op>> ops = focus.ops.empty() ? every_op() : focus.ops;
  std::vector<Element> types = focus.types.empty() ? every_element() : focus.types;
  std::erase_if(ops, [&](const auto& op) {
    return std::none_of(types.begin(), types.end(), [&](Element type) { return has(op, type); });
  });
  std::erase_if(types, [&](Element type) {
    return std::none_of(ops.begin(), ops.end(), [&](const auto& op) { return has(op, type); });
  });
  if (ops.empty()) return std::nullopt;
  focus.ops = ops;
  focus.types = types;
  return focus;
}

std::optional<Case> fitted(const Case& c, std::span<const Support> supports) {
  if (support_for(supports, c) != nullptr) return c;
  for (const Support& support : supports) {
    if (!support.allows_recipe(c.op, c.element)) continue;
    Case fit = fitted(c, support);
    if (is_a_case(fit) && support.allows(fit)) return fit;
  }
  return std::nullopt;
}

std::optional<Case> retyped(const Case& c, std::span<const Support> supports) {
  std::vector<Element> types{c.element};
  for (const Element other : every_element()) {
    // A narrow type is there for a reason of its own, and a float for its special values.
    if (c.element.size == 4 &&
        (!is_float(c.element.dtype) || is_float(other.dtype) || c.data.empty()) &&
        other.dtype != DType::boolean) {
      types.push_back(other);
    }
  }
  for (const Element type : types) {
    for (const Support& support : supports) {
      Case fit = c;
      fit.element = type;
      if (!support.allows_recipe(c.op, type)) continue;
      if (!support.allows_result(fit)) fit_result(fit, support);
      if (is_valid_recipe(fit) && (type == c.element || is_a_case(fit)) && support.allows(fit))
        return fit;
    }
  }
  return std::nullopt;
}

bool keeps_focus(const Case& drawn, const Case& fit, const Focus& focus) {
  const auto lost = [](int percent, bool had, bool has) { return percent == 100 && had && !has; };
  const auto has_knob = [](const Case& c) { return c.items_per_thread || c.block_size; };
  const auto is_invalid = [](const Case& c) { return !invalid_arguments(c, INT32_MAX).empty(); };
  return !lost(focus.map, drawn.map != Map::identity, fit.map != Map::identity) &&
         !lost(focus.init, drawn.init.has_value(), fit.init.has_value()) &&
         !lost(focus.dtype, true, destination_element(fit) == destination_element(drawn)) &&
         !lost(focus.range, true, fit.range == drawn.range) &&
         !lost(focus.strides, true, fit.source.strides || fit.destination.strides) &&
         !lost(focus.offset, true, fit.source.offset != 0) &&
         !lost(focus.knobs, true, has_knob(fit)) &&
         !lost(focus.invalid, is_invalid(drawn), is_invalid(fit)) &&
         (focus.forms.empty() || fit.form == drawn.form) &&
         (focus.dims == DimsChoice::any || fit.dims == drawn.dims) &&
         (focus.min_rank <= 2 || std::cmp_greater_equal(fit.shape.size(), focus.min_rank));
}

}  // namespace flipfold::conformance
