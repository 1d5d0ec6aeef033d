#include "generators/fit.hpp"

#include <algorithm>
#include <numeric>

#include "flipfold/error.hpp"
#include "generators/edits.hpp"
#include "generators/family.hpp"
#include "generators/kernels.hpp"

namespace flipfold::conformance {
namespace {

/// Puts dims of extent 1 in front, if the target has only higher ranks.
void raise_rank(Case& c, const Support& support) {
  const std::int64_t rank = std::ssize(c.shape);
  for (std::int64_t n = rank; n < support.nearest("ranks", rank).value_or(rank); ++n)
    c = with_leading_dim(c);
}

void fit_shape(Case& c, const Support& support) {
  raise_rank(c, support);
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
  if (!support.allows("options", "correction")) c.correction.reset();
  if (!support.allows("options", "map") || !support.allows("maps", name(c.map)))
    c.map = Map::identity;
  for (const Form form : {Form::into, Form::allocating, Form::in_place}) {
    if (support.allows("forms", name(c.form))) break;
    c.form = form;
    c.destination = {};
    c.out_type.reset();
  }
  if (!support.allows_result(c)) fit_result(c, support);
  fit_shape(c, support);
  fit_elements(c, support);
  fit_sides(c, support);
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

/// The call as it is, and then with its dims named in each other way that means the same.
std::vector<Case> spellings_of(const Case& c) {
  std::vector<Case> spellings{c};
  if (path_of(c) == Path::whole && !c.shape.empty()) {
    Case listed = c;
    listed.dims = Index(c.shape.size());
    std::iota(listed.dims->begin(), listed.dims->end(), 0);
    spellings.push_back(listed);
    spellings.push_back(c);
    spellings.back().dims.reset();
    // A flat array is one row of a matrix.
    if (c.shape.size() == 1) spellings.push_back(with_leading_dim(listed));
  }
  return spellings;
}

std::vector<Form> forms_for(const Case& c, std::string_view clause) {
  const bool has_placement =
      c.destination.strides || c.destination.offset != 0 || c.out_shape || c.out_type;
  if (c.form == Form::into && !has_placement)
    return {Form::into, Form::allocating, Form::in_place, Form::shared};
  if (c.form == Form::allocating && clause != "reverse.allocating")
    return {Form::allocating, Form::into};
  return {c.form};
}

/// A narrow type is there for a reason of its own, a float for its special values, and an integer
/// in a clause about integers.
std::vector<Element> types_for(const Case& c, std::string_view clause,
                               bool is_about_every_operator) {
  std::vector<Element> types{c.element};
  if ((c.element.size != 4 && !is_about_every_operator) || clause.starts_with("type."))
    return types;
  const bool needs_float = is_float(c.element.dtype) && (!c.data.empty() || !c.plants.empty());
  for (const Element other : every_element()) {
    const bool is_integer = is_signed(other.dtype) || is_unsigned(other.dtype);
    const bool suits =
        needs_float ? is_float(other.dtype) : is_integer || clause != "reduce.integer.wrap";
    if (suits && std::find(types.begin(), types.end(), other) == types.end())
      types.push_back(other);
  }
  return types;
}

/// The same operator and type, on one line.
std::optional<Case> bent(const Case& c, std::string_view clause, const Support& support) {
  const std::vector<std::string> invalid = invalid_arguments(c, INT32_MAX);
  const bool keeps_dims = clause.starts_with("dims.") || clause == "view.rank" || !invalid.empty();
  for (const Form form : forms_for(c, clause)) {
    if (!support.allows("forms", name(form)) || (form == Form::in_place && c.op)) continue;
    for (Case fit : keeps_dims ? std::vector{c} : spellings_of(c)) {
      fit.form = form;
      if (invalid.empty() && !support.allows_result(fit) && clause != "reduce.dtype")
        fit_result(fit, support);
      if (!keeps_dims) raise_rank(fit, support);
      fit_elements(fit, support);
      if (support.allows(fit) && invalid_arguments(fit, INT32_MAX) == invalid && is_a_case(fit))
        return fit;
    }
  }
  return std::nullopt;
}

}  // namespace

void fit_result(Case& c, const Support& support) {
  for (const std::optional<DType> type :
       {std::optional<DType>(), {c.element.dtype}, {DType::f32}, {DType::f64}}) {
    if (support.allows_result(c) && is_valid_recipe(c)) return;
    c.out_type.reset();
    c.dtype = type;
  }
}

void fit_sides(Case& c, const Support& support) {
  for (const auto& [name, member] : sides) {
    if (std::optional<Side>& side = c.*member)
      fit_view(side->placement, "layouts", side->shape.value_or(c.shape), support);
  }
}

void fit_elements(Case& c, const Support& support) {
  const std::int64_t count = element_count(c.shape);
  const auto nearest = [&](std::int64_t n) { return support.nearest("elements", n).value_or(n); };
  std::int64_t wanted = nearest(count);
  if (wanted == count || wanted == 0 || count == 0 || c.shape.empty()) return;
  const auto longest =
      static_cast<std::size_t>(std::max_element(c.shape.begin(), c.shape.end()) - c.shape.begin());
  const auto resize = [&](std::size_t dim, std::int64_t extent) {
    if (extent > c.shape[dim]) {
      c.source.strides.reset();
      c.destination.strides.reset();
    }
    // The end is kept, since most needles are near it.
    c = cropped(c, dim, std::max<std::int64_t>(c.shape[dim] - extent, 0), extent);
  };
  const std::int64_t others = count / c.shape[longest];
  const std::int64_t extent = (wanted + (wanted > count ? others - 1 : 0)) / others;
  if (extent > 0 && nearest(extent * others) == extent * others) return resize(longest, extent);
  for (std::size_t d = 0; d < c.shape.size(); ++d) {
    if (d == longest) continue;
    resize(d, std::gcd(c.shape[d], wanted));
    wanted /= c.shape[d];
  }
  resize(longest, wanted);
}

std::optional<Focus> narrowed(Focus focus, std::span<const Support> supports) {
  const auto user = focus.operators.empty() ? std::nullopt : std::optional(focus.operators.front());
  const auto has = [&](const std::optional<Op>& op, Element type) {
    return std::any_of(supports.begin(), supports.end(), [&](const Support& one) {
      const bool has_mean = !focus.exact || op != Op::mean || one.allows("features", "exact_mean");
      const bool has_option = !focus.batch_invariant || one.allows("features", "batch_invariant");
      return one.allows_recipe(op, type) && has_mean && has_option &&
             one.has_features(focus.exact, user, focus.group != GroupChoice::none);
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
  for (const auto& [feature, percent] : {std::pair{"where", &focus.where},
                                         {"skip_nan", &focus.skip_nan},
                                         {"weights", &focus.weights},
                                         {"segments", &focus.segments},
                                         {"indices", &focus.indices}}) {
    const auto declares = [feature = feature](const Support& one) {
      return one.allows("features", feature);
    };
    if (std::any_of(supports.begin(), supports.end(), declares)) continue;
    if (*percent == 100) return std::nullopt;
    *percent = 0;
  }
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

std::optional<Case> bent(const Case& c, std::string_view clause, bool is_example,
                         std::span<const Support> supports) {
  if (support_for(supports, c) != nullptr) return c;
  const std::string_view chapter = clause.substr(0, clause.find('.'));
  const bool is_about_every_operator =
      is_example && (chapter == "view" || chapter == "dims" || chapter == "destination" ||
                     chapter == "knobs" || chapter == "call");
  std::vector<std::optional<Op>> ops{c.op};
  for (const std::optional<Op>& op : is_about_every_operator ? all_ops() : decltype(ops){}) {
    if (op != c.op && op.has_value() == c.op.has_value()) ops.push_back(op);
  }
  const std::vector<Element> types = types_for(c, clause, is_about_every_operator);
  Case other = c;
  for (const std::optional<Op>& op : ops) {
    for (const Element type : types) {
      for (const Support& support : supports) {
        if (!support.allows_recipe(op, type)) continue;
        other.op = op;
        other.element = type;
        if (invalid_arguments(other, INT32_MAX) != invalid_arguments(c, INT32_MAX)) continue;
        if (std::optional<Case> fit = bent(other, clause, support)) return fit;
      }
    }
  }
  return std::nullopt;
}

std::optional<Case> in_declared_form(const Case& c, std::span<const Support> supports) {
  for (const Form form : forms_for(c, "reverse.allocating")) {
    Case fit = c;
    fit.form = form;
    if (is_a_case(fit) && support_for(supports, fit) != nullptr) return fit;
  }
  return std::nullopt;
}

bool keeps_focus(const Case& drawn, const Case& fit, const Focus& focus) {
  const auto lost = [](int percent, bool had, bool has) { return percent == 100 && had && !has; };
  const auto has_knob = [](const Case& c) { return c.items_per_thread || c.block_size; };
  const auto has_other_result = [](const Case& c) {
    return (c.dtype || c.out_type) && c.op &&
           destination_element(c) != result_type(*c.op, c.element.dtype);
  };
  const auto is_invalid = [](const Case& c) { return !invalid_arguments(c, INT32_MAX).empty(); };
  if (focus.dtype == 100 && !has_other_result(fit)) return false;
  return !lost(focus.where, true, fit.where.has_value()) &&
         !lost(focus.skip_nan, true, fit.skip_nan) &&
         !lost(focus.weights, true, fit.weights.has_value()) &&
         !lost(focus.segments, true, !fit.segments.empty()) &&
         !lost(focus.correction, true, fit.correction.has_value()) &&
         !lost(focus.map, drawn.map != Map::identity, fit.map != Map::identity) &&
         !lost(focus.init, drawn.init.has_value(), fit.init.has_value()) &&
         !lost(focus.range, true, fit.range == drawn.range) &&
         !lost(focus.strides, true, fit.source.strides || fit.destination.strides) &&
         !lost(focus.offset, true, fit.source.offset != 0) &&
         !lost(focus.knobs, true, has_knob(fit)) && !lost(focus.invalid, true, is_invalid(fit)) &&
         (focus.forms.empty() || fit.form == drawn.form) &&
         (focus.dims == DimsChoice::any || fit.dims == drawn.dims) &&
         (focus.min_rank <= 2 || std::cmp_greater_equal(fit.shape.size(), focus.min_rank));
}

}  // namespace flipfold::conformance
