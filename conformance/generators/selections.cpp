#include "generators/selections.hpp"

#include <algorithm>
#include <bit>

#include "generators/layouts.hpp"
#include "operators/operator_checks.hpp"

namespace flipfold::conformance {
namespace {

Selections common(const Selections& a, const Selections& b) {
  return {a.where && b.where, a.skip_nan && b.skip_nan, a.weights && b.weights,
          a.segments && b.segments, a.indices && b.indices};
}

/// Dense, repeated along some dims, or in another order or direction than the source.
void lay_out(Side& side, const Index& shape, Rng& rng) {
  if (rng.chance(0.3)) side.placement.offset = rng.between(1, 17);
  if (shape.empty()) return;
  if (rng.chance(0.35)) {
    Index& own = side.shape.emplace(shape);
    const std::int64_t certain = rng.between(0, std::ssize(shape) - 1);
    for (std::int64_t d = 0; d < std::ssize(shape); ++d) {
      if (rng.chance(0.2) || (d == certain && shape.size() > 1)) own[d] = 1;
    }
    if (own[0] == 1 && rng.chance(0.5)) own.erase(own.begin());
  }
  const Index own = side.shape.value_or(shape);
  if (own.empty() || !rng.chance(0.35)) return;
  StridePattern pattern = row_major_pattern(own.size());
  if (rng.chance(0.6)) std::reverse(pattern.order.begin(), pattern.order.end());
  for (std::int64_t& step : pattern.steps) step = rng.pick({1, 1, 1, -1, -1, 2});
  side.placement.strides = strides_for(pattern, own);
}

/// Each output has all its terms, or none.
Side mask_of_outputs(const Case& c) {
  const std::vector<bool> named = named_dims(c);
  Side mask{.data = {"0", "1"}, .shape = c.shape};
  for (std::size_t d = 0; d < named.size(); ++d) (*mask.shape)[d] = named[d] ? 1 : c.shape[d];
  return mask;
}

/// The source's shape, or that with its shortest reduced dim cut to one index.
std::optional<Index> chosen_shape(const Case& c, SideChoice choice) {
  if (choice != SideChoice::repeated || reduced_shape(c).size() < 2) return std::nullopt;
  const std::vector<bool> named = named_dims(c);
  const std::int64_t least = std::ranges::min(reduced_shape(c));
  Index shape = c.shape;
  std::size_t d = 0;
  while (!named[d] || shape[d] != least) ++d;
  shape[d] = 1;
  return shape;
}

/// Long stretches, of which the first is left out, with bytes other than 1 for true.
Side chosen_mask(const Case& c, SideChoice choice) {
  if (choice == SideChoice::by_output) return mask_of_outputs(c);
  Side mask{.data = {"0", "2", "128", "1", "16", "4", "0", "255", "2", "64", "32"},
            .shape = chosen_shape(c, choice)};
  mask.run = element_count(mask.shape.value_or(c.shape)) / (2 * std::ssize(mask.data)) + 1;
  return mask;
}

Side drawn_mask(const Case& c, Rng& layouts, Rng& rng) {
  if (!c.shape.empty() && layouts.chance(0.25)) {
    Side mask = mask_of_outputs(c);
    if (element_count(*mask.shape) == 1 && rng.chance(0.6)) mask.data = {"1"};
    return mask;
  }
  Side mask;
  lay_out(mask, c.shape, layouts);
  const std::int64_t count = element_count(mask.shape.value_or(c.shape));
  const std::vector<Literals> cycles{{},
                                     {},
                                     {"1", "2", "0", "128", "255", "0", "16"},
                                     {"1", "1", "1", "1", "0", "1", "1", "1", "1", "1", "1"},
                                     {"0", "0", "0", "0", "0", "0", "1", "0", "0", "0", "0"},
                                     {"0", "1"},
                                     {"0", "1", "1"},
                                     {"1", "0", "0", "1"}};
  const std::int64_t choice = rng.between(0, std::ssize(cycles) - 1);
  mask.data = cycles[choice];
  // The last three leave out long stretches, or whole outputs.
  if (choice >= 5 && count > 1) {
    const std::int64_t terms = std::max<std::int64_t>(element_count(reduced_shape(c)), 1);
    mask.run = std::max<std::int64_t>(
        1, rng.pick({count / std::ssize(mask.data) + 1, terms, rng.log_between(1, count)}));
  }
  return mask;
}

Side drawn_weights(const Case& c, SideChoice choice, Rng& layouts, Rng& rng) {
  using enum Values;
  Side weights{.shape = chosen_shape(c, choice)};
  if (choice == SideChoice::drawn) lay_out(weights, c.shape, layouts);
  // Weights of both signs leave too little of a mean to judge.
  weights.values = c.op == Op::mean ? rng.pick({positive, positive, positive, whole, ties})
                                    : rng.pick({whole, whole, positive, random, ties});
  if (rng.chance(0.3)) weights.data = {"3", "1", "2", "5", "2"};
  return weights;
}

/// Mostly few or long segments where the dim is long, since each is an output to be judged.
std::vector<Cut> drawn_segments(std::int64_t extent, Rng& rng) {
  const std::int64_t margin = std::min<std::int64_t>(extent / 3, 40);
  const std::int64_t first = rng.chance(0.5) ? 0 : rng.between(0, margin);
  const std::int64_t last = extent - (rng.chance(0.6) ? 0 : rng.between(0, margin));
  std::vector<Cut> cuts{{first}};
  const auto at = [&] { return cuts.back().stop; };
  const auto add_empty = [&](double chance) {
    if (rng.chance(chance)) cuts.push_back({at(), rng.pick({1, 1, 2, 70})});
  };
  const auto add_until = [&](std::int64_t stop, std::int64_t length, bool is_uneven) {
    const std::int64_t count = std::clamp<std::int64_t>((stop - at()) / length, 1, 1 << 16);
    cuts.push_back({stop, count, is_uneven && count > 1});
  };
  add_empty(0.3);
  const std::int64_t span = std::max<std::int64_t>(last - first, 1);
  const std::int64_t few = std::min<std::int64_t>((last - first) / 4, 300);
  // A long dim gets few cases, and each should have a long segment.
  switch (extent > 1 << 16 && rng.chance(0.5) ? 3 : rng.between(0, 4)) {
    case 0: add_until(last, rng.log_between(1, span), false); break;
    case 1: add_until(last, rng.log_between(1, span), true); break;
    case 2: {  // Their ends lie on the edges of tiles, or beside them.
      const std::int64_t tile = std::int64_t{1} << std::ilogb(rng.log_between(1, span));
      const std::int64_t shift = rng.pick({-1, 0, 0, 1});
      cuts.push_back({std::clamp(tile + shift, first, last)});
      add_until(at() + (last - at()) / tile * tile, tile, false);
      cuts.push_back({last});
      break;
    }
    default: {  // One long segment among short ones, which may end on the edge of a tile.
      add_until(first + rng.between(0, few), 3, true);
      add_empty(0.3);
      const std::int64_t stop = last - rng.between(0, few);
      const std::int64_t tile = std::int64_t{1} << std::ilogb(rng.log_between(1, span));
      cuts.push_back({rng.chance(0.5) ? stop : std::max(stop / tile * tile, at())});
      add_until(last, 2, true);
    }
  }
  add_empty(0.3);
  return cuts;
}

/// A margin, short segments, a long one that ends on the edge of every smaller tile, more short
/// ones and a margin, with empty ones between.
std::vector<Cut> chosen_segments(std::int64_t extent) {
  const auto tile = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(extent / 4));
  const std::int64_t edge = (extent - 200) / tile * tile;
  return {{5},           {200, 60, true},        {200, 2},
          {edge},        {edge + 100, 30, true}, {extent - 50},
          {extent - 50}, {extent - 3, 9, true}};
}

/// What would change the result most, if it were not left out.
std::string harmful_value(const Case& c, Rng& rng) {
  const DType type = c.element.dtype;
  const bool lowers = detail::facts(detail::facts(*c.op).combine).finds_minimum ||
                      (c.op == Op::minmax && rng.chance(0.5));
  if (c.op == Op::all || c.op == Op::bit_and) return "0";
  if (!is_float(type) && !is_complex(type)) {
    const IntegerType of(type);
    return of(lowers ? of.lowest : of.highest);
  }
  std::string largest = FloatType(type).largest;
  // The greatest term may set a scale, and a NaN need not.
  if ((c.op == Op::logsumexp || c.op == Op::norm) && rng.chance(0.6)) return largest;
  if (!c.skip_nan && rng.chance(0.5)) return "nan";
  const std::string huge = rng.chance(0.8) ? "inf" : largest;
  return lowers ? negated(huge) : huge;
}

/// An integer's extreme needs an `init`. This one loses to every term.
void add_needed_init(Case& c) {
  const DType type = c.element.dtype;
  if (c.init || is_float(type) || is_complex(type) || is_valid_recipe(c) ||
      !detail::facts(*c.op).takes_init)
    return;
  const int digits = type == DType::boolean ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const std::uint64_t highest = UINT64_MAX >> (64 - digits);
  if (checks_of(*c.op).init == InitEffect::lowers) {
    c.init = highest;
  } else {
    c.init = is_signed(type) ? static_cast<std::int64_t>(~highest) : 0;
  }
}

}  // namespace

Selections possible_selections(const Case& c, const Support& support) {
  if (!c.op || c.user) return {};
  const auto can_have = [&](const char* feature, const auto& add) {
    Case with = c;
    add(with);
    if (support.allows("options", "init")) add_needed_init(with);
    return support.allows("features", feature) && is_valid_recipe(with);
  };
  return {
      can_have("where", [](Case& with) { with.where.emplace(); }),
      can_have("skip_nan", [](Case& with) { with.skip_nan = true; }) && is_float(c.element.dtype),
      can_have("weights", [](Case& with) { with.weights.emplace(); }),
      can_have("segments", [](Case& with) { with.segments = {{0}}; }),
      can_have("indices", [](Case& with) { with.indices = true; })};
}

std::vector<Selections> selection_sets(const Selections& possible, const Selections& first) {
  std::vector<Selections> sets;
  for (const Selections& set : {first,
                                {true, true, true, false, true},
                                {.segments = true, .indices = true},
                                {.where = true},
                                {.skip_nan = true},
                                {.weights = true},
                                {.indices = true},
                                {.segments = true},
                                {true, true, true, true, true}}) {
    const Selections own = common(set, possible);
    if (own != Selections{} && std::find(sets.begin(), sets.end(), own) == sets.end())
      sets.push_back(own);
  }
  return sets;
}

void add_selections(Case& c, const Selections& wanted, Rng layouts, Rng& rng, SideChoice choice) {
  const bool is_drawn = choice == SideChoice::drawn;
  const auto add = [&](bool is_wanted, const auto& change) {
    if (!is_wanted || !c.op || c.user) return;
    Case with = c;
    change(with);
    add_needed_init(with);
    if (is_valid_recipe(with)) c = std::move(with);
  };
  add(wanted.where, [&](Case& with) {
    with.where = is_drawn ? drawn_mask(c, layouts, rng) : chosen_mask(c, choice);
  });
  add(wanted.skip_nan, [](Case& with) { with.skip_nan = true; });
  add(wanted.weights, [&](Case& with) { with.weights = drawn_weights(c, choice, layouts, rng); });
  add(wanted.segments && reduced_shape(c).size() == 1, [&](Case& with) {
    const std::int64_t extent = reduced_shape(c)[0];
    with.segments =
        is_drawn || extent < 2048 ? drawn_segments(extent, rng) : chosen_segments(extent);
  });
  add(wanted.indices, [](Case& with) { with.indices = true; });
}

void add_terms_to_leave_out(Case& c, Rng& rng) {
  const DType type = c.element.dtype;
  const std::int64_t count = element_count(c.shape);
  if (c.where && rng.chance(0.95)) c.masked = harmful_value(c, rng);
  if (!c.skip_nan || !is_float(type) || count == 0) return;
  if (!c.data.empty() && rng.chance(0.35)) {
    // Only the needles are left, or a long stretch is left out.
    if (rng.chance(0.4)) c.data.clear();
    c.data.insert(c.data.begin(), std::max<std::size_t>(c.data.size(), 1), "nan");
    c.run = std::max<std::int64_t>(1, rng.log_between(1, count) / std::ssize(c.data));
    return;
  }
  // They go first, so that they hide no needle.
  const std::int64_t step = rng.pick({3, 7, 7, 17, 101});
  c.plants.insert(c.plants.begin(),
                  {rng.chance(0.75) ? 0 : rng.between(0, std::min(step, count) - 1),
                   rng.chance(0.8) ? "nan" : "-nan", step});
}

}  // namespace flipfold::conformance
