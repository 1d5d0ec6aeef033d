// The operators that find the least or the greatest term: their data, their loops and their
// clauses.
#include <algorithm>
#include <cmath>
#include <limits>

#include "operators/operator_checks.hpp"

namespace flipfold::conformance {
namespace {

/// The data is written for the greatest term, and negated if the least is wanted.
DataKinds for_extreme_float(const Case& c, bool least, std::string_view clause) {
  const FloatType of(c.element.dtype);
  const bool gives_position = clause == "reduce.arg";
  const Literals negatives{negated(of.next_after_one), "-2", "-3", "-60000"};
  const Literals second = gives_position ? Literals{"-1", "-1", "-1"} : Literals{"nan"};
  DataKinds kinds{{clause, 1, negatives, {{"-1"}, second, {"nan"}, {"-0", "0", "-0"}}},
                  {gives_position ? clause : "reduce.extreme.zero",
                   1,
                   {"-0"},
                   {{"0"}, {gives_position ? "nan" : "0"}}},
                  {clause, 1, {"-inf"}, {{negated(of.largest)}, {}, {}}},
                  {clause, 2, negatives, {{"-1"}}},
                  {clause, 1, {"1", "-2", "0.5"}, {{of.next_after_one}, {"inf"}, {of.largest}}},
                  {gives_position ? clause : "reduce.extreme.nan",
                   2,
                   {"1", "-1", "inf"},
                   {{"nan"}, {"-nan"}, {"nan", "nan"}}},
                  {clause, 1}};
  if (gives_position) kinds.push_back({clause, 2, {"1", "-2"}, {{"3", "3"}, {"3", "3", "3"}}});
  if (element_count(c.shape) <= slow_data_elements)
    kinds.push_back({"device.subnormals", 1, {"0"}, {{of.subnormal}}});
  for (DataKind& kind : least ? std::span(kinds) : std::span<DataKind>()) {
    std::transform(kind.hay.begin(), kind.hay.end(), kind.hay.begin(), negated);
    for (Literals& set : kind.needles) std::transform(set.begin(), set.end(), set.begin(), negated);
  }
  return kinds;
}

DataKinds for_extreme(const Case& c, bool least, std::string_view clause) {
  const DType type = c.element.dtype;
  DataKinds kinds = (is_float(type) ? for_extreme_float : for_extreme_integer)(c, least, clause);
  // Its terms equal the identity, and so tie with whatever stands in for those that are left out.
  if (leaves_terms_out(c) && type != DType::boolean)
    kinds.insert(kinds.begin() + 1, {clause, 4, kinds[2].hay});
  // A second search, for the position, can go wrong on a NaN. Few large cases do not skip those.
  if (c.indices && !c.skip_nan && is_float(type) && element_count(c.shape) > 1 << 16)
    kinds.insert(kinds.begin() + 1, 2, {"reduce.extreme.nan", 1, {"1", "-1"}, {{"nan"}}});
  if (c.map == Map::identity || type == DType::boolean) return kinds;
  // The needle wins only if the map is applied once to each term, and to no padding.
  const std::string sign = is_unsigned(type) ? "" : "-";
  DataKind mapped{"reduce.map",
                  8,
                  {"5", sign + "6", "7"},
                  {{sign + (least ? "3" : "9")}, {}, {sign + (least ? "2" : "8")}}};
  if (c.map == Map::nonzero)
    mapped = {"reduce.map", 8, {least ? "5" : "0"}, {{least ? "0" : sign + "5"}, {}}};
  kinds.insert(kinds.begin(), mapped);
  return kinds;
}

DataKinds for_both_ends(const Case& c, std::int64_t /*terms*/) {
  const std::array ends{for_extreme(c, false, "reduce.extreme"),
                        for_extreme(c, true, "reduce.extreme")};
  // Either end's kind shows a fault that both have, so they take turns.
  DataKinds kinds;
  for (const std::size_t first : {0, 1}) {
    for (std::size_t i = 0; i < ends[0].size(); ++i) kinds.push_back(ends[(first + i) % 2][i]);
  }
  if (c.element.dtype != DType::boolean)
    kinds.push_back({"reduce.extreme", 2, {"3", "4", "5"}, {{"2", "6"}, {"6", "2"}}});
  return kinds;
}

/// `min`, `max` and their positions. Each term becomes a key, of which the greatest wins.
struct Extreme {
  using Term = std::int64_t;
  struct State {
    std::int64_t key = INT64_MIN;
    std::int64_t position = INT64_MAX;
  };

  static constexpr State none{INT64_MIN, INT64_MAX};

  State start() const {
    if (!rules.init) return none;
    return {is_real ? key_of(static_cast<double>(*rules.init)) : bits_of(*rules.init) ^ flip, -1};
  }
  void load(const TermRun& run, Term* keys) const {
    if (is_real) {
      std::array<double, longest_run> terms;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      load_terms(rules, run, terms.data());
      for (std::int64_t i = 0; i < run.count; ++i) keys[i] = key_of(terms[i]);
    } else {
      load_terms(rules, run, keys);
      for (std::int64_t i = 0; i < run.count; ++i) keys[i] ^= flip;
    }
  }
  void add(State& best, Term key, std::int64_t position) const {
    if (!gives_position) {
      best.key = std::max(best.key, key);
    } else if (key > best.key || (key == best.key && comes_first(position, best.position))) {
      best = {key, position};
    }
  }
  void merge(State& best, const State& other, std::int64_t position) const {
    add(best, other.key, gives_position ? other.position + position : 0);
  }
  bool is_plainly_right(const State& best, const std::byte* got) const {
    if (gives_position) return has_bits(got, position_of(best), rules.result);
    return is_real ? has_float(got, float_of(best.key), rules.result)
                   : has_bits(got, best.key ^ flip, rules.result);
  }
  Allowed allowed(const State& best) const {
    if (is_real && rules.nan_is_unordered && best.key == INT64_MAX) return {0, HUGE_VALL};
    if (gives_position) return {static_cast<long double>(position_of(best)), 0};
    if (!is_real) return {number_of(best.key ^ flip, rules.result), 0};
    const double value = float_of(best.key);
    return {value, rules.zeros_tie && value == 0 ? std::numeric_limits<long double>::min() : 0};
  }

  static std::int64_t position_of(const State& best) {
    return best.position == INT64_MAX ? -1 : best.position;
  }

  /// Turns the order of a negative float's bits round, and back again.
  static std::int64_t in_order(std::int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }
  std::int64_t key_of(double x) const {
    if (std::isnan(x)) return rules.skips_nan && !rules.nan_is_unordered ? INT64_MIN : INT64_MAX;
    return in_order(std::bit_cast<std::int64_t>(rules.zeros_tie ? x + 0.0 : x)) ^ flip;
  }
  double float_of(std::int64_t key) const { return std::bit_cast<double>(in_order(key ^ flip)); }

  bool comes_first(std::int64_t a, std::int64_t b) const {
    if (!rules.ties_by_columns || b == INT64_MAX) return a < b;
    for (auto extent = rules.reduced_shape.rbegin(); a != b; a /= *extent, b /= *extent++) {
      if (a % *extent != b % *extent) return a % *extent < b % *extent;
    }
    return false;
  }

  Rules rules;
  detail::CombineFacts combine = detail::facts(detail::facts(rules.op).combine);
  bool least = combine.finds_minimum || (combine.results == 2 && rules.part == 0);
  bool gives_position = combine.needs_position;
  bool is_real = is_float(rules.input);
  std::int64_t flip = (least ? -1 : 0) ^ (rules.input == DType::u64 ? INT64_MIN : 0);
};

template <bool Least>
OperatorChecks checks_of_value(InitEffect init) {
  return {.data =
              [](const Case& c, std::int64_t /*terms*/) {
                return for_extreme(c, Least, c.indices ? "reduce.arg" : "reduce.extreme");
              },
          .random_values = values_for_comparing,
          .init = init,
          .compare = compare_by<Extreme>,
          .clause =
              [](const Case& c, const Symptoms& symptoms) {
                return symptoms.needs_length && c.element.size == 4 ? "view.size"
                                                                    : "reduce.extreme";
              },
          .float_clauses = {.nan = "reduce.extreme.nan", .minus_zero = "reduce.extreme.zero"}};
}

template <bool Least>
OperatorChecks checks_of_position() {
  return {.data = [](const Case& c,
                     std::int64_t /*terms*/) { return for_extreme(c, Least, "reduce.arg"); },
          .random_values = values_for_comparing,
          .compare = compare_by<Extreme>,
          .clause = [](const Case& /*c*/, const Symptoms& /*symptoms*/) { return "reduce.arg"; }};
}

}  // namespace

DataKinds for_extreme_integer(const Case& c, bool least, std::string_view clause) {
  if (c.element.dtype == DType::boolean) {
    const std::string hay = least ? "1" : "0";
    const std::string needle = least ? "0" : "1";
    return {{clause, 4, {hay}, {{needle}, {needle, needle, needle}, {needle}, {}}},
            {"type.bool",
             1,
             least ? Literals{"1", "2", "128"} : Literals{"0"},
             {{least ? "0" : "2", least ? "0" : "255"}, {}}}};
  }
  const IntegerType type(c.element.dtype);
  // Flipping every bit turns the order round, with or without a sign.
  const auto of = [&](std::initializer_list<std::uint64_t> words) {
    Literals literals;
    for (const std::uint64_t word : words) literals.push_back(type(least ? ~word : word));
    return literals;
  };
  const std::uint64_t low = type.lowest;
  const std::uint64_t half = low + type.top_bit;
  const std::uint64_t high = type.highest;
  // A double loses the last bits of these. With a sign they are negative, and without one the
  // needle alone has its top bit set.
  const std::uint64_t sharp = type.has_sign ? low + type.top_bit / 2 + 4 : half;
  const bool gives_position = clause == "reduce.arg";
  DataKinds kinds{
      {clause,
       2,
       of({sharp - 1, sharp - 2, sharp - 3}),
       {of({sharp}), gives_position ? of({sharp, sharp, sharp}) : of({sharp}), of({high})}},
      {clause, 2, of({low + 1, low + 2, low + 3}), {of({low + 4})}},
      {clause, 1, of({low}), {of({low + 1}), {}, {}}},
      {clause, 2, of({high - 2, high - 3, high - 4}), {of({high - 1}), of({high})}},
      // These differ in their top bit, or in their upper half, and their low bits mislead.
      {clause, 2, of({half - 1, half - 2, half - 7}), {of({half}), of({half + type.middle_bit})}},
      {clause, 1}};
  if (gives_position)
    kinds.push_back(
        {clause, 2, of({half + 1, half + 2}), {of({half + 3, half + 3}), of({high, high, high})}});
  return kinds;
}

template <>
OperatorChecks define_checks<Op::min>() {
  return checks_of_value<true>(InitEffect::lowers);
}
template <>
OperatorChecks define_checks<Op::max>() {
  return checks_of_value<false>(InitEffect::raises);
}
template <>
OperatorChecks define_checks<Op::minmax>() {
  OperatorChecks checks = checks_of_value<false>(InitEffect::none);
  checks.data = for_both_ends;
  return checks;
}
template <>
OperatorChecks define_checks<Op::argmin>() {
  return checks_of_position<true>();
}
template <>
OperatorChecks define_checks<Op::argmax>() {
  return checks_of_position<false>();
}

}  // namespace flipfold::conformance
