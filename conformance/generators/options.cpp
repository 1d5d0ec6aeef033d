#include "generators/options.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "operators/operator_checks.hpp"

namespace flipfold::conformance {
namespace {

using Side = std::optional<StridePattern> Draft::*;

/// A view's pattern, which starts as row-major. Null if the call has no such view to lay out.
StridePattern* pattern_of(Draft& draft, Side side) {
  const Case& c = draft.call;
  if (side == &Draft::out && (c.form == Form::in_place || c.form == Form::allocating))
    return nullptr;
  const std::size_t rank = side == &Draft::in ? c.shape.size() : destination_shape(c).size();
  std::optional<StridePattern>& pattern = draft.*side;
  if (rank == 0) return nullptr;
  return pattern ? &*pattern : &pattern.emplace(row_major_pattern(rank));
}

template <Side Which>
bool add_steps(Draft& draft, const Support& /*support*/, Rng& rng) {
  StridePattern* const pattern = pattern_of(draft, Which);
  if (pattern == nullptr) return false;
  const std::int64_t last = std::ssize(pattern->order) - 1;
  const std::int64_t dim = pattern->order[rng.chance(0.8) ? last : rng.between(0, last)];
  pattern->steps[dim] *= element_count(draft.call.shape) > 1 << 20 ? 2 : rng.between(2, 3);
  return true;
}

template <Side Which>
bool add_padding(Draft& draft, const Support& /*support*/, Rng& rng) {
  StridePattern* const pattern = pattern_of(draft, Which);
  if (pattern == nullptr || pattern->order.size() < 2) return false;
  pattern
      ->padding[rng.chance(0.6) ? pattern->order.back()
                                : pattern->order[rng.between(1, std::ssize(pattern->order) - 1)]] =
      rng.between(1, 5);
  return true;
}

template <Side Which>
bool add_permutation(Draft& draft, const Support& /*support*/, Rng& rng) {
  StridePattern* const pattern = pattern_of(draft, Which);
  if (pattern == nullptr || pattern->order.size() < 2) return false;
  rng.shuffle(pattern->order);
  // The order of the named dims is what a kernel can get wrong.
  const std::vector<bool> named = named_dims(draft.call);
  auto deciding = pattern->order;
  if (Which == &Draft::in && std::count(named.begin(), named.end(), true) > 1)
    std::erase_if(deciding, [&](auto dim) { return !named[dim]; });
  if (std::is_sorted(deciding.begin(), deciding.end()))
    std::reverse(pattern->order.begin(), pattern->order.end());
  return true;
}

template <Side Which>
bool add_negative_strides(Draft& draft, const Support& /*support*/, Rng& rng) {
  StridePattern* const pattern = pattern_of(draft, Which);
  if (pattern == nullptr) return false;
  const Index shape = Which == &Draft::in ? draft.call.shape : destination_shape(draft.call);
  const std::int64_t certain = std::max_element(shape.begin(), shape.end()) - shape.begin();
  for (std::int64_t d = 0; d < std::ssize(pattern->steps); ++d)
    pattern->steps[d] *= d == certain || rng.chance(0.8) ? -1 : 1;
  return true;
}

/// A transposed source with a dim of extent 1, whose stride of 1 makes it look like a dense row.
bool add_unit_dim(Draft& draft, const Support& /*support*/, Rng& rng) {
  Case& c = draft.call;
  if (c.op || c.range || draft.in || draft.out || c.shape.size() < 2) return false;
  if (c.shape.size() == 2) {
    if (c.dims) {
      for (std::int64_t& dim : *c.dims) dim += dim < 0 ? 2 : 0;
      if (named_dims(c).back()) c.dims->push_back(2);
    }
    c.shape.push_back(1);
  }
  const std::int64_t last = std::ssize(c.shape) - 1;
  const bool is_large = element_count(c.shape) > 1 << 16;  // Too few are, to leave it to chance.
  const std::int64_t unit =
      c.shape.back() == 1 || is_large || rng.chance(0.7) ? last : rng.between(0, last);
  c.shape[unit == 0 ? 1 : unit - 1] *= std::exchange(c.shape[unit], 1);
  Index& order = pattern_of(draft, &Draft::in)->order;
  std::reverse(order.begin(), order.end());
  std::erase(order, unit);
  order.push_back(unit);
  return true;
}

bool add_broadcast(Draft& draft, const Support& /*support*/, Rng& rng) {
  StridePattern* const pattern = pattern_of(draft, &Draft::in);
  if (pattern != nullptr) pattern->steps[rng.pick(pattern->order)] = 0;
  return pattern != nullptr;
}

bool add_negative_dims(Draft& draft, const Support& /*support*/, Rng& rng) {
  Case& c = draft.call;
  if (!c.dims) {
    c.dims = Index(c.shape.size());
    std::iota(c.dims->begin(), c.dims->end(), 0);
  }
  if (c.dims->empty()) return false;
  rng.shuffle(*c.dims);
  for (std::int64_t& dim : *c.dims)
    dim -= &dim == c.dims->data() || rng.chance(0.5) ? std::ssize(c.shape) : 0;
  return true;
}

bool add_result_type(Draft& draft, const Support& support, Rng& rng) {
  Case& c = draft.call;
  std::vector<DType> types{c.element.dtype, DType::f32, DType::f64};
  std::erase(types, destination_element(c).dtype);
  rng.shuffle(types);
  return c.op && std::any_of(types.begin(), types.end(), [&](DType type) {
           c.dtype = type;
           return is_valid_recipe(c) && support.allows_result(c);
         });
}

bool add_one_of(std::vector<Map> maps, Case& c, const Support& support, Rng& rng) {
  std::erase_if(maps, [&](Map map) { return !support.allows("maps", name(map)); });
  if (maps.empty() || !c.op) return false;
  c.map = rng.pick(maps);
  return is_valid_recipe(c);
}

bool add_map(Draft& draft, const Support& support, Rng& rng) {
  return add_one_of({Map::abs, Map::abs, Map::nonzero}, draft.call, support, rng);
}

/// Squaring shows the most: a second time changes the result, and it leaves terms different.
bool add_square(Draft& draft, const Support& support, Rng& rng) {
  return add_one_of({Map::square}, draft.call, support, rng);
}

InitEffect init_effect(const Case& c) { return c.op ? checks_of(*c.op).init : InitEffect::none; }

bool counts_every_term(const Case& c) {
  return init_effect(c) == InitEffect::added || init_effect(c) == InitEffect::counted;
}

bool needs_init_if_empty(const Case& c) {
  return init_effect(c) != InitEffect::none && !detail::facts(*c.op).takes_empty;
}

bool add_first_valid(const std::vector<Scalar>& inits, Case& c) {
  return c.op && std::any_of(inits.begin(), inits.end(), [&](const Scalar& value) {
           c.init = value;
           return is_valid_recipe(c);
         });
}

/// It shows if it is lost or repeated: it is not neutral, is odd, and is not lost in a long sum.
bool add_counted_init(Draft& draft, const Support& /*support*/, Rng& rng) {
  Case& c = draft.call;
  if (c.user) c.init = rng.between(1, 255);
  if (c.user || !counts_every_term(c)) return c.user.has_value();
  const DType result = destination_element(c).dtype;
  const bool is_real = is_float(result) || is_complex(result);
  const std::int64_t weighty =
      result == DType::f16 ? 101 : element_count(reduced_shape(c)) / 64 | 3;
  std::vector<Scalar> values{3, 5, -3, (std::int64_t{1} << (is_real ? 1 : 60)) + 3};
  if (init_effect(c) == InitEffect::added && is_real)
    values = {weighty, -weighty, std::complex(static_cast<double>(weighty), -7.0)};
  if (result == DType::boolean) values = {1};
  rng.shuffle(values);
  return add_first_valid(values, c);
}

/// It lies between the squared hay and the squared needles of operators/extremes.cpp. Its square
/// does not.
bool add_losing_init(Draft& draft, const Support& /*support*/, Rng& /*dice*/) {
  Case& c = draft.call;
  return needs_init_if_empty(c) && c.map == Map::square &&
         add_first_valid({init_effect(c) == InitEffect::lowers ? 11 : 50}, c);
}

bool add_winning_init(Draft& draft, const Support& /*support*/, Rng& /*dice*/) {
  Case& c = draft.call;
  if (counts_every_term(c)) return false;
  const bool lowers = init_effect(c) == InitEffect::lowers;
  return add_first_valid(lowers ? std::vector<Scalar>{-127, 0} : std::vector<Scalar>{255, 127, 1},
                         c);
}

bool add_needed_init(Draft& draft, const Support& /*support*/, Rng& rng) {
  Case& c = draft.call;
  return needs_init_if_empty(c) && add_first_valid({rng.pick({0, 1, 101, -101}), 1}, c);
}

bool set_range(Case& c, std::int64_t before, std::int64_t after) {
  const Index extents = reduced_shape(c);
  if (c.op || extents.size() != 1) return false;
  const std::int64_t start = std::min(before, extents[0]);
  c.range = Range(start, std::max(start, extents[0] - after));
  return true;
}

bool add_range(Draft& draft, const Support& /*support*/, Rng& rng) {
  const std::int64_t margin = element_count(reduced_shape(draft.call)) / rng.pick({2, 16, 16}) + 1;
  const std::int64_t before = rng.between(0, margin);
  return set_range(draft.call, before, rng.between(0, margin));
}

/// Nearly all of the dim, and off its centre.
bool add_long_range(Draft& draft, const Support& /*support*/, Rng& rng) {
  const std::int64_t before = rng.pick({1, 3});
  return set_range(draft.call, before, 4 - before);
}

bool set_knobs(Case& c, const Support& support, std::int64_t block, std::int64_t items, Rng& rng) {
  c.block_size = support.nearest("block_size", block);
  c.items_per_thread = support.nearest("items_per_thread", items);
  c.threads = support.nearest("threads", rng.pick({1, 2, 3, 7}));
  return c.block_size || c.items_per_thread || c.threads;
}

bool add_knobs(Draft& draft, const Support& support, Rng& rng) {
  // A right kernel can be slow on a large array with so few threads to a group.
  const bool is_large = element_count(draft.call.shape) > 1 << 18;
  const std::int64_t any = rng.between(32, 1024);
  const auto block =
      rng.pick<std::int64_t>({is_large ? 65 : 1, is_large ? 97 : 3, 33, 48, 1024, any});
  return set_knobs(draft.call, support, block, rng.pick({1, 2, 3, 4, 7, 16}), rng);
}

bool add_least_knobs(Draft& draft, const Support& support, Rng& rng) {
  return set_knobs(draft.call, support, 1, 1, rng);
}

/// Past 512, and odd at each halving.
bool add_odd_block(Draft& draft, const Support& support, Rng& rng) {
  return set_knobs(draft.call, support, 1023, rng.pick({1, 3, 4}), rng);
}

bool add_offset(Draft& draft, const Support& /*support*/, Rng& rng) {
  draft.call.source.offset = rng.chance(0.6) ? 2 * rng.between(0, 7) + 1 : rng.between(1, 33);
  return true;
}

bool add_out_offset(Draft& draft, const Support& /*support*/, Rng& rng) {
  draft.call.destination.offset = rng.between(1, 17);
  return draft.call.form == Form::into || draft.call.form == Form::shared;
}

bool add_keepdims(Draft& draft, const Support& /*support*/, Rng& /*dice*/) {
  return draft.call.keepdims = draft.call.op.has_value();
}

/// Half of the terms shows a wrong count at any length. Near to all of them, the bound is wide.
bool add_correction(Draft& draft, const Support& /*support*/, Rng& rng) {
  Case& c = draft.call;
  const auto n = static_cast<double>(element_count(reduced_shape(c)));
  c.correction =
      rng.pick({1.0, 1.0, 1.5, n / 2, n / 2, n / 2, n < 1000 ? n - 0.5 : 1, n < 1000 ? n + 1 : 1});
  return c.op && !c.user && is_valid_recipe(c);
}

/// It leaves a divisor of 0.
bool add_whole_correction(Draft& draft, const Support& /*support*/, Rng& /*dice*/) {
  Case& c = draft.call;
  c.correction = static_cast<double>(element_count(reduced_shape(c)));
  return c.op && !c.user && is_valid_recipe(c);
}

bool add_repeat(Draft& draft, const Support& /*support*/, Rng& /*dice*/) {
  return draft.call.twice = true;
}

constexpr std::array<Option, 29> options{{
    {"dims.numbering", 0.7, 0.9, add_negative_dims, Feature::negative_dims},
    {"reduce.shape", 0.3, 0.3, add_keepdims, Feature::keepdims},
    {"reduce.dtype", 0.1, 0.15, add_result_type},
    {"reduce.map", 0.1, 0.2, add_map},
    {"reduce.map", 0.15, 0.3, add_square, Feature::square},
    {"reduce.init", 0.7, 0.7, add_counted_init, Feature::counted_init},
    {"reduce.init", 0.7, 0.7, add_losing_init, Feature::losing_init},
    {"reduce.init", 0.1, 0.1, add_winning_init, Feature::winning_init},
    {"reduce.init", 0.15, 0.15, add_needed_init, Feature::needed_init},
    {"reverse.range", 0.4, 0.3, add_range},
    {"reverse.range", 0.1, 0.1, add_long_range, Feature::long_range},
    {"knobs.result", 0.5, 0.7, add_knobs},
    {"knobs.result", 0, 0, add_least_knobs, Feature::least_knobs},
    {"knobs.result", 0.1, 0.1, add_odd_block, Feature::odd_block},
    {"view.start", 0.9, 0.5, add_offset, Feature::offset},
    {"view.start", 0.6, 0.4, add_out_offset, Feature::out_offset},
    {"view.strides", 0, 0.15, add_unit_dim, Feature::unit_dim},
    {"view.strides", 0, 0.5, add_permutation<&Draft::in>, Feature::permuted},
    {"view.strides", 0, 0.3, add_padding<&Draft::in>, Feature::padded},
    {"view.strides", 0, 0.25, add_steps<&Draft::in>, Feature::stepped},
    {"view.strides", 0, 0.7, add_negative_strides<&Draft::in>, Feature::backwards},
    {"view.strides", 0, 0.03, add_broadcast},
    {"view.gaps", 0, 0.2, add_permutation<&Draft::out>},
    {"view.gaps", 0, 0.2, add_padding<&Draft::out>},
    {"view.gaps", 0, 0.3, add_steps<&Draft::out>, Feature::out_stepped},
    {"view.gaps", 0, 0.4, add_negative_strides<&Draft::out>, Feature::out_backwards},
    {"call.repeatable", 0.03, 0.03, add_repeat},
    {"reduce.variance.divisor", 0.5, 0.4, add_correction, Feature::correction},
    {"reduce.variance.divisor", 0.1, 0.1, add_whole_correction, Feature::whole_correction},
}};

/// Makes `changed` the draft, if the line allows it.
bool commit(Draft& draft, Draft changed, const Support& support) {
  Case& c = changed.call;
  if (changed.in) c.source.strides = strides_for(*changed.in, c.shape);
  if (changed.out) c.destination.strides = strides_for(*changed.out, destination_shape(c));
  if (!support.allows(c) || !invalid_arguments(c, INT32_MAX).empty()) return false;
  draft = std::move(changed);
  return true;
}

}  // namespace

std::span<const Option> all_options() { return options; }

bool add_option(Draft& draft, const Option& option, const Support& support, Rng rng) {
  Draft changed = draft;
  return option.add(changed, support, rng) && commit(draft, std::move(changed), support);
}

bool spread_out(Draft& draft, std::int64_t span, const Support& support, Rng& rng) {
  Draft changed = draft;
  StridePattern* const pattern = pattern_of(changed, &Draft::in);
  if (pattern == nullptr) return false;
  const Index& shape = draft.call.shape;
  const std::int64_t dim = rng.pick(pattern->order);
  // The last index of that dim alone then lies past `span`, or about there.
  const std::int64_t reach = element_count(shape) / std::max<std::int64_t>(shape[dim], 2) *
                             std::max<std::int64_t>(shape[dim] - 1, 1);
  pattern->steps[dim] *= (span / std::max<std::int64_t>(reach, 1) + 1) | 1;
  return commit(draft, std::move(changed), support);
}

std::vector<Case> with_knob_pairs(const Case& c, const Support& support, Rng rng) {
  constexpr std::int64_t greatest = INT32_MAX;
  std::vector<std::pair<std::int64_t, std::int64_t>> wanted;
  for (const std::int64_t block :
       Index{1, 2, 3, 31, 32, 33, 48, 64, 96, 255, 256, 1000, greatest}) {
    for (const std::int64_t items : Index{1, 2, 3, 4, 7, 16, greatest})
      wanted.emplace_back(block, items);
  }
  rng.shuffle(wanted);
  wanted.insert(wanted.begin(),
                {{1, 1}, {greatest, greatest}, {33, 3}, {greatest, 1}, {1, greatest}});
  std::vector<Case> cases;
  for (const auto& [block, items] : wanted) {
    Case tuned = c;
    tuned.block_size = support.nearest("block_size", block);
    tuned.items_per_thread = support.nearest("items_per_thread", items);
    const auto is_same = [&](const Case& other) {
      return other.block_size == tuned.block_size &&
             other.items_per_thread == tuned.items_per_thread;
    };
    if ((tuned.block_size || tuned.items_per_thread) &&
        std::none_of(cases.begin(), cases.end(), is_same))
      cases.push_back(std::move(tuned));
  }
  return cases;
}

}  // namespace flipfold::conformance
