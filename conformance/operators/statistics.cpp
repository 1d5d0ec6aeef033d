// The variances and the norm: their data, their loops and their clauses.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "cases/values.hpp"
#include "operators/operator_checks.hpp"
#include "oracle/definitions.hpp"

namespace flipfold::conformance {
namespace {

constexpr long double not_a_number = std::numeric_limits<long double>::quiet_NaN();

Literals scaled(double scale, std::initializer_list<double> factors, double offset = 0) {
  Literals literals;
  for (const double factor : factors)
    literals.push_back(fmt::format("{}", offset + scale * factor));
  return literals;
}

/// Among zeros, each is a large share of the result, which still fits an f16.
Literals weighty_needles(DType type, std::int64_t terms) {
  const double scale = std::min(std::ceil(std::sqrt(static_cast<double>(terms)) / 4), 4096.0);
  return scaled(is_float(type) ? scale : 1, {5, 6, 7, 9, 11});
}

DataKinds for_variance(const Case& c, std::int64_t terms) {
  constexpr std::string_view clause = "reduce.variance";
  constexpr std::string_view bound = "float.variance.bound";
  const DType type = c.element.dtype;
  if (type == DType::boolean) {
    return {{"view.size", 2, {"0"}, {{"1", "1", "1"}, {}}},
            {.clause = bound, .hay = {"0", "1", "1"}, .in_steps = true},
            {"type.bool", 1, {"1", "2", "128"}, {{"0"}, {}}}};
  }
  DataKinds kinds{{"view.size", 2, {"0"}, {weighty_needles(type, terms)}},
                  {.clause = bound, .weight = 2, .hay = {"0", "9", "2"}, .in_steps = true},
                  {bound, 1}};
  if (!is_float(type)) {
    const IntegerType of(type);
    const std::uint64_t top = of.bits == 64 ? std::uint64_t{1} << 48 : of.highest;
    kinds.insert(kinds.begin() + 1, {bound, 3, of({top, top - 1, top - 3})});
    kinds.insert(kinds.end(), {{clause, 2, of({of.lowest, of.highest, of.highest - 1})},
                               {clause, 1, of({of.highest})},
                               {.clause = bound, .hay = {"0", "1"}, .first = of(top)}});
    return kinds;
  }
  const FloatType of(type);
  // The largest mean about which the type still has whole numbers, with a few bits to spare.
  const double far = type == DType::f64   ? 1e14
                     : type == DType::f32 ? 1e6
                     : type == DType::f16 ? 2000
                                          : 250;
  // In 16 bits the mean of two neighbours is far from either, which shows if it is rounded.
  const Literals near =
      c.element.size == 2 ? scaled(1, {0, 1, 1, 0, 1}, far) : scaled(1, {0, 1, 3}, far);
  kinds.insert(kinds.begin() + 1, {bound, 3, near});
  const double outlier = c.element.size == 2 ? 250 : 10'000.3;
  kinds.insert(
      kinds.end() - 1,
      {{.clause = bound, .weight = 2, .hay = {"0.1", "0.2"}, .first = fmt::format("{}", outlier)},
       {"reduce.variance.special", 2, {"1", "2"}, {{"inf"}, {"nan"}, {"-inf"}, {"inf", "-inf"}}},
       {clause, 1, {of.largest}},
       {clause, 1, {"0.1"}},
       {bound, 2, scaled(1, {0, -1, -2.5}, -std::max(std::pow(far, 2.0 / 3), 100.0))},
       {.clause = "reduce.variance.special", .hay = {"3"}, .first = "inf"}});
  if (c.element.size == 2) kinds.push_back({"reduce.half", 2, {"-200", "250", "100"}});
  if (type == DType::f16) kinds.push_back({"reduce.half", 1, {"-30000", "60000", "1000"}});
  return kinds;
}

/// The distances from a pivot, which moves to the mean each time that the count doubles.
struct Variance {
  using Term = double;
  struct State {
    long double pivot;
    long double sum;
    long double squares;
    std::int64_t count;  ///< Of the finite terms.
    double least;
    double greatest;
    bool has_nan;

    long double offset() const { return count == 0 ? 0 : sum / static_cast<long double>(count); }
    long double mean() const { return pivot + offset(); }
    long double spread() const { return squares - sum * offset(); }
    void move_to(long double to) {
      const long double shift = to - pivot;
      const long double rest = sum - static_cast<long double>(count) * shift;
      squares -= shift * (sum + rest);
      sum = rest;
      pivot = to;
    }
  };
  static constexpr State none{0, 0, 0, 0, HUGE_VAL, -HUGE_VAL, false};

  static State start() { return none; }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  static void add(State& state, Term x, std::int64_t /*position*/) {
    state.least = std::min(state.least, x);
    state.greatest = std::max(state.greatest, x);
    if (!std::isfinite(x)) [[unlikely]] {
      state.has_nan |= std::isnan(x);
      return;
    }
    if (state.count == 0) state.pivot = x;
    const long double distance = x - state.pivot;
    state.sum += distance;
    state.squares += distance * distance;
    ++state.count;
    if (state.count > 8 && (state.count & (state.count - 1)) == 0) state.move_to(state.mean());
  }
  static void merge(State& state, State other, std::int64_t /*position*/) {
    if (other.count > state.count) std::swap(state, other);
    other.move_to(state.pivot);
    state = {state.pivot,
             state.sum + other.sum,
             state.squares + other.squares,
             state.count + other.count,
             std::min(state.least, other.least),
             std::max(state.greatest, other.greatest),
             state.has_nan || other.has_nan};
    state.move_to(state.mean());
  }

  bool is_plainly_right(const State& state, const std::byte* got) const {
    const double range = state.greatest - state.least;
    const double divisor = static_cast<double>(rules.terms) - rules.correction;
    if (state.count != rules.terms || !(range >= 0 && range < 1e12) ||
        4 * divisor < static_cast<double>(rules.terms))
      return false;
    double due = static_cast<double>(is_mean ? state.mean() : state.spread() / divisor);
    if (rules.op == Op::std) due = std::sqrt(due);
    return has_float(got, due, rules.result) && rules.result != DType::f64
               ? true
               : std::abs(load_float(got, rules.result) - due) <= slack * std::abs(due) && due != 0;
  }
  Allowed allowed(const State& state) const {
    const auto n = static_cast<oracle::Number>(rules.terms);
    const oracle::Type accumulator = to_oracle(rules.accumulator);
    const bool is_finite = state.count == rules.terms && state.count > 0;
    const oracle::Moments moments =
        state.has_nan ? oracle::Moments{n, not_a_number, 0, 0, 0}
                      : oracle::Moments{n, is_finite ? state.mean() : not_a_number, state.spread(),
                                        state.least, state.greatest};
    if (is_mean) return allowed_by(oracle::bounded_running_mean(moments, accumulator));
    if (rules.divides_by_zero && n <= rules.correction && is_finite && state.least < state.greatest)
      return {HUGE_VALL, 0};
    const oracle::Output variance =
        oracle::bounded_variance(moments, rules.correction, accumulator);
    return allowed_by(rules.op == Op::std ? oracle::root_of(variance, accumulator) : variance);
  }

  Rules rules;
  bool is_mean = rules.op == Op::mean_var && rules.part == 0;
  double slack = rules.accumulator == DType::f32 ? 0x1p-23 : 0x1p-52;
};

DataKinds for_norm(const Case& c, std::int64_t terms) {
  constexpr std::string_view clause = "reduce.norm";
  constexpr std::string_view bound = "float.norm.bound";
  const DType type = c.element.dtype;
  if (type == DType::boolean)
    return {{"view.size", 2, {"0"}, {{"1", "1", "1"}, {}}}, {"type.bool", 1, {"1", "2", "128"}}};
  DataKinds kinds{{"view.size", 2, {"0"}, {weighty_needles(type, terms)}}, {bound, 1}};
  if (is_float(type)) kinds[0].needles.insert(kinds[0].needles.end(), {{"nan"}, {"inf", "nan"}});
  if (!is_float(type)) {
    const IntegerType of(type);
    kinds.insert(kinds.begin() + 1, {clause, 3, of({of.highest, of.lowest, of.highest - 2})});
    return kinds;
  }
  const FloatType of(type);
  kinds.insert(kinds.end() - 1,
               {{bound, 2, {"0.1"}},
                {clause, 2, {"0"}, {{"nan"}, {"inf", "nan"}, {"inf", "-inf"}, {"nan", "inf"}}},
                {clause, 1, {"1", "-2"}, {{"inf"}, {"-inf", "nan"}, {"inf", "inf"}}},
                {clause, 1, {"0"}, {{of.largest}, {of.subnormal}, {}}}});
  if (type == DType::f16) {
    kinds.insert(kinds.begin() + 1, {"reduce.half", 3, {"0.0001"}, {{"3000", "4000"}, {}}});
    return kinds;
  }
  const bool is_wide = type == DType::f64;
  const double huge = is_wide ? 1e200 : 1e28;
  const Literals rising = scaled(1 / huge, {1, 3, 9, 27, 81});
  const Literals falling = scaled(huge, {81, 27, 9, 3, 1});
  kinds.insert(kinds.begin() + 1,
               {{.clause = clause, .weight = 2, .hay = rising, .in_steps = true},
                {.clause = clause, .weight = 2, .hay = falling, .in_steps = true}});
  kinds.push_back({clause, 2, scaled(1 / huge, {1, -3}), {scaled(huge, {1, 2}), {}, {"1"}}});
  // Terms on both sides of the thresholds of Blue's method, and of a power of two that may be one.
  const int most = is_wide ? 960 : 100;
  const int drawn = static_cast<int>(random_word(0, terms) % (2 * most)) - most;
  for (const int exponent : {is_wide ? -511 : -63, is_wide ? 486 : 52, drawn})
    kinds.push_back({bound, 1, scaled(std::ldexp(1.0, exponent), {0.25, -0.75, 1.5, 3})});
  return kinds;
}

struct Norm {
  using Term = double;
  struct State {
    long double squares;  ///< Of the finite terms.
    double special;       ///< The magnitudes of the others.
  };
  static constexpr State none{0, 0};

  static State start() { return none; }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  static void add(State& state, Term x, std::int64_t /*position*/) {
    if (std::isfinite(x)) [[likely]] {
      state.squares += static_cast<long double>(x) * x;
    } else {
      state.special += std::abs(x);
    }
  }
  static void merge(State& state, const State& other, std::int64_t /*position*/) {
    state = {state.squares + other.squares, state.special + other.special};
  }

  bool is_plainly_right(const State& state, const std::byte* got) const {
    const auto due = static_cast<double>(std::sqrt(state.squares));
    return state.special == 0 && (has_float(got, due, rules.result) ||
                                  std::abs(load_float(got, rules.result) - due) < slack * due);
  }
  Allowed allowed(const State& state) const {
    return allowed_by(oracle::bounded_norm(static_cast<oracle::Number>(rules.terms),
                                           state.squares + state.special,
                                           to_oracle(rules.accumulator)));
  }

  Rules rules;
  double slack = rules.accumulator == DType::f32 ? 0x1p-22 : 0x1p-51;
};

constexpr std::array values_for_statistics{Values::random,   Values::random,  Values::whole,
                                           Values::positive, Values::factors, Values::ties,
                                           Values::special,  Values::spread,  Values::bits};

OperatorChecks checks_of_variance() {
  return {.data = for_variance,
          .random_values = values_for_statistics,
          .compare = compare_by<Variance>,
          .clause =
              [](const Case& /*c*/, const Symptoms& symptoms) {
                if (symptoms.needs_length) return "view.size";
                return symptoms.inexact && !symptoms.plain_data ? "float.variance.bound"
                                                                : "reduce.variance";
              },
          .float_clauses = {.nan = "reduce.variance.special",
                            .infinity = "reduce.variance.special",
                            .half = "reduce.half"}};
}

}  // namespace

template <>
OperatorChecks define_checks<Op::var>() {
  return checks_of_variance();
}
template <>
OperatorChecks define_checks<Op::std>() {
  return checks_of_variance();
}
template <>
OperatorChecks define_checks<Op::mean_var>() {
  return checks_of_variance();
}
template <>
OperatorChecks define_checks<Op::norm>() {
  return {
      .data = for_norm,
      .random_values = values_for_statistics,
      .compare = compare_by<Norm>,
      .clause =
          [](const Case& c, const Symptoms& symptoms) {
            if (symptoms.needs_length) return "view.size";
            return element_count(c.shape) > 1024 ? "float.norm.bound" : "reduce.norm";
          },
      .float_clauses = {.nan = "reduce.norm", .infinity = "reduce.norm", .half = "reduce.half"}};
}

}  // namespace flipfold::conformance
