#include "generators/family.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "generators/draw.hpp"
#include "generators/features.hpp"
#include "generators/layouts.hpp"
#include "generators/selections.hpp"
#include "operators/operator_checks.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {
namespace {

/// Sets a member to one of the choices that the spec allows, if there is one.
template <class T, class Member>
void draw_valid(Case& c, Member Case::* member, const std::vector<T>& choices) {
  std::vector<T> valid;
  for (const T& choice : choices) {
    Case trial = c;
    trial.*member = choice;
    if (is_valid_recipe(trial)) valid.push_back(choice);
  }
  if (!valid.empty()) c.*member = draw_from(valid);
}

void draw_recipe(Case& c, const Focus& focus) {
  c.op = draw_from(focus.ops);
  c.exact = focus.exact;
  c.batch_invariant = focus.batch_invariant;
  if (!focus.operators.empty()) c.user = draw_from(focus.operators);
  draw_valid(c, &Case::element, focus.types);
  if (!is_valid_recipe(c)) c.element = DType::i32;
  if (!c.op) return;
  if (draw_chance(focus.map)) {
    draw_valid(c, &Case::map, std::vector{Map::abs, Map::square, Map::nonzero});
  }
  if (draw_chance(focus.dtype)) {
    draw_valid(c, &Case::dtype, std::vector{DType::f64, DType::f32, c.element.dtype});
  }
  c.keepdims = draw_chance(25);
}

void draw_knobs(Case& c, const Focus& focus, int max_block_size) {
  if (draw_chance(focus.knobs)) {
    const std::int64_t any = draw_between(1, draw_from<std::int64_t>({64, 1024}));
    c.items_per_thread = draw_from<std::int64_t>({1, 2, 3, 4, 7, 16, any, any});
  }
  if (draw_chance(focus.knobs)) {
    const std::int64_t odd = 2 * draw_between(1, 40) + 1;
    const std::int64_t any = draw_between(1, max_block_size);
    c.block_size = std::min<std::int64_t>(
        draw_from<std::int64_t>({1, 2, 3, odd, odd, 32, 48, 256, any, max_block_size}),
        max_block_size);
  }
}

void draw_dims(Case& c, const Focus& focus, std::int64_t rank, bool just_one) {
  if (!just_one &&
      (focus.dims == DimsChoice::omitted || (focus.dims == DimsChoice::any && !draw_chance(80)))) {
    return;
  }
  Index dims;
  const std::int64_t certain =
      rank == 0 || focus.dims == DimsChoice::none ? -1 : draw_between(0, rank - 1);
  const bool none = certain < 0 || (!just_one && focus.dims == DimsChoice::any && draw_chance(4));
  for (std::int64_t d = 0; d < rank && !none; ++d) {
    if (d == certain || (!just_one && draw_chance(35))) {
      dims.push_back(draw_chance(25) ? d - rank : d);
    }
  }
  if (draw_chance(25)) std::reverse(dims.begin(), dims.end());
  c.dims = dims;
}

void draw_form(Case& c, const Focus& focus) {
  using enum Form;
  if (!focus.forms.empty()) {
    c.form = draw_from(focus.forms);
  } else if (c.op) {
    c.form = draw_from({into, into, into, into, into, into, allocating, allocating, shared});
  } else {
    c.form = draw_from({into, into, into, into, in_place, in_place, in_place, allocating, shared});
  }
  c.tight = draw_chance(25);
  c.twice = focus.twice;
  if (draw_chance(focus.offset)) c.source.offset = draw_between(1, 17);
  if (c.form == in_place || c.form == allocating) return;
  if (draw_chance(focus.offset)) c.destination.offset = draw_between(1, 17);
  if (c.dtype && draw_chance(30)) std::swap(c.dtype, c.out_type);
}

std::vector<Values> values_for(const std::optional<Op>& op) {
  if (!op) return {Values::bits};
  const std::span<const Values> values = checks_of(*op).random_values;
  return {values.begin(), values.end()};
}

/// A constant array with a few other elements, each of which can decide the result alone.
void draw_needles(Case& c) {
  const DType type = c.element.dtype;
  std::vector<std::string> literals{"0", "1", "2", "127", "85"};
  if (is_float(type) || is_complex(type)) {
    literals = {"0", "1", "-0", "-1", "-inf", "inf", "nan", "-nan", "0.1", "0x1"};
  } else {
    const auto digits = static_cast<std::size_t>(2 * c.element.size);
    literals.insert(literals.end(),
                    {"0x" + std::string(digits, 'f'), "0x8" + std::string(digits - 1, '0')});
  }
  c.data = {draw_from(literals)};
  const std::int64_t count = element_count(c.shape);
  for (std::int64_t left = count == 0 ? 0 : draw_between(0, 4); left > 0; --left) {
    const std::int64_t anywhere = draw_between(0, count - 1);
    c.plants.push_back({draw_from({anywhere, anywhere, count - 1}), draw_from(literals)});
  }
}

void draw_data(Case& c, const Focus& focus) {
  if (c.op && !c.user && focus.values.empty() && draw_chance(25)) {
    draw_needles(c);
  } else {
    c.values = draw_from(focus.values.empty() ? values_for(c.op) : focus.values);
    c.seed = static_cast<std::uint64_t>(draw_between(0, 9999));
  }
  if (c.exact && draw_chance(50)) plant_cancelling_pairs(c);
  if (c.user) {
    if (draw_chance(focus.init)) c.init = draw_between(0, 255);
  } else if (c.op && draw_chance(focus.init)) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    draw_valid(c, &Case::init,
               std::vector<Scalar>{1, 0, 5, 100, -3, -0.0, 0.1, -infinity, infinity, 1e30,
                                   INT64_MIN, UINT64_MAX, std::numeric_limits<double>::quiet_NaN(),
                                   std::complex(2.0, -7.0)});
  }
}

void draw_correction(Case& c) {
  const auto n = static_cast<double>(element_count(reduced_shape(c)));
  c.correction = draw_from({1.0, 1.0, 1.5, -2.0, n / 2, n - 1, n - 0.5, n, n + 1});
}

void draw_range(Case& c) {
  const std::int64_t dim = c.dims.value_or(Index{0}).front();
  const std::int64_t extent = c.shape[dim < 0 ? dim + std::ssize(c.shape) : dim];
  const std::int64_t start = draw_between(0, extent);
  c.range = Range(start, extent - draw_between(0, extent - start));
}

/// Changes one argument to what is, most likely, an invalid one.
void spoil(Case& c) {
  const auto rank = std::ssize(c.shape);
  const std::int64_t choice = draw_between(0, c.op ? 8 : 5);
  if (choice <= 1) {
    c.destination.strides.reset();
    c.dims = choice == 0 ? Index{draw_from({rank, -rank - 1, rank + 64})} : Index{rank - 1, -1};
  }
  if (choice == 2) {
    c.items_per_thread = draw_from<std::int64_t>({0, -1, 1025, (std::int64_t{1} << 32) + 1});
  }
  if (choice == 3) c.block_size = draw_from<std::int64_t>({0, -32, 1 << 20});
  if (choice == 4 && c.form == Form::into) {
    c.destination.strides = Index(destination_shape(c).size(), draw_between(0, 1));
  }
  if (choice == 5 && !c.op) c.range = Range(draw_between(-1, 2), draw_from({1, 1 << 30}));
  if (choice == 6) c.map = Map::abs;
  if (choice == 7) c.init = draw_from<Scalar>({0.5, -1, 256, 1e39, 0x1p63, std::complex(0.0, 1.0)});
  if (choice == 8 && !c.out_type) {
    c.dtype = static_cast<DType>(draw_between(0, static_cast<int>(DType::c128)));
  }
}

/// The same for a call that has a selection, and has no other invalid argument.
void spoil_selection(Case& c) {
  if (!c.segments.empty()) {
    const std::int64_t extent = reduced_shape(c)[0];
    Cut& last = c.segments.back();
    last = {draw_from<std::int64_t>({extent + 1, -1, INT64_MAX}), 1};
    if (draw_chance(30)) c.segments = {{extent}, {0}, {extent}};
    c.destination.strides.reset();
    return;
  }
  for (const auto& [name, member] : sides) {
    if (std::optional<Side>& side = c.*member) {
      side = Side{.shape = c.shape};
      if (c.shape.empty() || draw_chance(30)) side->shape->insert(side->shape->begin(), 1);
      side->shape->back() += 2;
      return;
    }
  }
}

}  // namespace

std::vector<std::optional<Op>> every_op() {
  // Reverse and sum have the most paths, so they get the most draws.
  std::vector<std::optional<Op>> all(7, std::nullopt);
  all.insert(all.end(), 2, Op::sum);
  for (std::size_t op = 0; op < detail::operator_facts.size(); ++op)
    all.emplace_back(static_cast<Op>(op));
  return all;
}

std::vector<Element> every_element() {
  std::vector<Element> all{DType::i32, DType::f32, DType::u8, DType::f32, DType::f64};
  for (int type = 0; type < static_cast<int>(DType::opaque); ++type) {
    all.emplace_back(static_cast<DType>(type));
  }
  for (const int size : {3, 5, 6, 12, 24, 88}) all.push_back(Element::opaque(size));
  return all;
}

Focus selections(Focus focus) {
  for (int* const percent : {&focus.where, &focus.skip_nan, &focus.segments})
    *percent = std::max(*percent, 35);
  focus.weights = std::max(focus.weights, 45);
  focus.indices = std::max(focus.indices, 50);
  if (!focus.ops.empty()) return focus;
  for (const std::optional<Op>& op : every_op()) {
    if (op) focus.ops.push_back(op);
  }
  focus.ops.insert(focus.ops.end(), {Op::mean, Op::mean, Op::min, Op::max});
  return focus;
}

Focus exact_sums(Focus focus) {
  using enum DType;
  using enum Values;
  focus.exact = true;
  if (focus.ops.empty()) focus.ops = {Op::sum};
  if (focus.types.empty()) focus.types = {f32, f32, f32, f64, f64, f64, f16, bf16, c64, c128};
  if (focus.values.empty())
    focus.values = {spread, spread, spread, random, random, whole, bits, special, zeros};
  return focus;
}

Focus in_any_batch(Focus focus) {
  using enum DType;
  using enum Op;
  focus.batch_invariant = true;
  if (focus.ops.empty())
    focus.ops = {sum, sum, sum, mean, prod, var, Op::std, mean_var, norm, logsumexp, max};
  if (focus.types.empty()) focus.types = {f32, f32, f32, f32, f64, f64, f16, bf16, c64, i32, u8};
  if (focus.values.empty())
    focus.values = {Values::random, Values::random, Values::factors, Values::factors, Values::bits};
  focus.min_rank = std::max(focus.min_rank, 1);
  return focus;
}

Focus user_operators(std::vector<UserOperator> operators, Focus focus) {
  focus.operators = std::move(operators);
  focus.ops = {Op::prod};
  focus.values = {Values::random};
  for (const int size : {1, 3, 6, 12, 88}) focus.types.push_back(Element::opaque(size));
  return focus;
}

std::vector<Case> draw_family(const Focus& focus, int cases, int max_block_size,
                              std::int64_t max_group_size) {
  Case shared;
  draw_recipe(shared, focus);
  if (focus.group != GroupChoice::none)
    return draw_group_family(shared, focus, cases, max_group_size);
  draw_knobs(shared, focus, max_block_size);
  draw_form(shared, focus);
  const ShapePattern pattern = draw_shape_pattern(focus);
  shared.shape = pattern.extents;
  const auto rank = std::ssize(shared.shape);
  const bool ranged =
      !shared.op && rank > 0 && focus.dims <= DimsChoice::listed && draw_chance(focus.range);
  // A chance of 0 draws nothing, so that the other cases do not depend on these.
  const auto chance = [](int percent) { return percent != 0 && draw_chance(percent); };
  const Selections wanted{chance(focus.where), chance(focus.skip_nan), chance(focus.weights),
                          rank > 0 && chance(focus.segments), chance(focus.indices)};
  const Rng side_layouts(wanted == Selections{} ? 0 : draw_between(0, INT32_MAX));
  draw_dims(shared, focus, rank, ranged || wanted.segments);
  if (wanted.segments && shared.op) shared.keepdims = true;

  std::optional<StridePattern> in;
  std::optional<StridePattern> out;
  if (draw_chance(focus.strides)) {
    in = draw_stride_pattern(shared.shape.size(), shared.form != Form::in_place);
  }
  if ((shared.form == Form::into || shared.form == Form::shared) && draw_chance(focus.strides)) {
    // A reverse into the source's own layout is the common case, and has paths of its own.
    const bool alike = !shared.op && in && std::count(in->steps.begin(), in->steps.end(), 0) == 0 &&
                       draw_chance(50);
    out = alike ? in : draw_stride_pattern(destination_shape(shared).size(), false);
  }

  const std::int64_t tile = shared.block_size.value_or(1) * shared.items_per_thread.value_or(1);
  std::vector<Case> family;
  for (int i = 0; i < cases; ++i) {
    Case c = shared;
    c.shape = draw_shape(pattern, focus.max_elements, tile);
    Rng rng(wanted == Selections{} ? 0 : draw_between(0, INT32_MAX));
    add_selections(c, wanted, side_layouts, rng);
    if (in) c.source.strides = strides_for(*in, c.shape);
    if (out) c.destination.strides = strides_for(*out, destination_shape(c));
    if (ranged) draw_range(c);
    draw_data(c, focus);
    add_terms_to_leave_out(c, rng);
    if (c.op && detail::takes_correction(detail::facts(*c.op).finish) &&
        draw_chance(focus.correction))
      draw_correction(c);
    if (draw_chance(focus.invalid)) has_selection(c) ? spoil_selection(c) : spoil(c);
    family.push_back(std::move(c));
  }
  return family;
}

}  // namespace flipfold::conformance
