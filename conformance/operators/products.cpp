// `prod`: its data, its loops and its clauses.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "operators/operator_checks.hpp"
#include "oracle/definitions.hpp"

namespace flipfold::conformance {
namespace {

DataKinds for_product(const Case& c, std::int64_t terms) {
  const DType type = c.element.dtype;
  if (type == DType::boolean)
    return {{"view.size", 3, {"1"}, {{"0"}, {"0"}, {}}},
            {"type.bool", 1, {"1", "2", "128"}, {{"0"}, {}}}};
  if (!is_float(destination_element(c).dtype)) {
    const IntegerType of(type);
    // Odd factors never make 0, so each of them matters.
    return {{"reduce.integer.wrap", 4, of({3, 5, 11, 101, of.highest - 2, of.top_bit + 3})},
            {"reduce.sum", 1, {"1"}, {{"0"}, {"2", "3", "6"}, of({of.top_bit, 3})}}};
  }
  if (!is_float(type))
    return {{"reduce.sum", 1, {"1", is_signed(type) ? "-1" : "1"}, {{"3", "5", "7"}, {"0"}}}};
  // A long product has so wide a tolerance that only a lost small factor leaves it.
  DataKinds kinds{{"reduce.sum", 4, {"1", "-1"}, {{"0.125", "0.25", "0.1875"}}},
                  {"float.special", 1, {"1", "-1"}, {{"nan"}, {"inf"}, {"-0"}, {"0", "inf"}}},
                  {"float.prod.bound", 1, {"1"}, {{"60000", "60000", "0.0001", "0.0001"}}}};
  const int digits = type == DType::f64   ? 53
                     : type == DType::f32 ? 24
                     : type == DType::f16 ? 11
                                          : 8;
  // As far from 1 as lets the product stay in range.
  const double step = std::ldexp(1.0, -std::ilogb(static_cast<double>(terms) + 8));
  if (std::ldexp(step, digits - 1) >= 1)
    kinds.push_back(
        {"float.prod.bound", 2, {fmt::format("{}", 1 + step), fmt::format("{}", -1 - 2 * step)}});
  if (terms <= 4000) kinds.push_back({.clause = "float.prod.bound", .values = Values::factors});
  return kinds;
}

/// For no NaN term. The last two are the products of the finite terms above 1, and below.
Allowed allowed_product(const Rules& rules, long double product, long double largest,
                        long double least) {
  const oracle::Output output =
      oracle::bounded_product(static_cast<oracle::Number>(rules.terms), product, largest, least,
                              to_oracle(rules.accumulator));
  return {output.value, output.tolerance};
}

struct FloatProduct {
  using Term = double;
  struct State {
    long double product = 1;  ///< Of the terms that are finite, and not zero.
    double special = 1;       ///< Of the others.
    double largest = 1;
    double least = 1;
    bool has_nan = false;

    long double total() const { return product * special; }
  };

  static constexpr State none{1, 1, 1, 1, false};

  State start() const {
    State state;
    if (rules.init) add(state, static_cast<double>(*rules.init), 0);
    return state;
  }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  static void add(State& state, Term x, std::int64_t /*position*/) {
    const double size = std::abs(x);
    if (x == 0 || !std::isfinite(x)) {
      state.special *= x;
      state.has_nan |= std::isnan(x);
    } else if (state.least > 1e-310 && std::isfinite(state.largest)) {  // Or else nothing is due.
      state.product *= x;
      state.largest *= std::max(size, 1.0);
      state.least *= std::min(size, 1.0);
    }
  }
  static void merge(State& state, const State& other, std::int64_t /*position*/) {
    state = {state.product * other.product, state.special * other.special,
             state.largest * other.largest, state.least * other.least,
             state.has_nan || other.has_nan};
  }
  bool is_plainly_right(const State& state, const std::byte* got) const {
    if (state.largest * (1 + 2 * slack) > 1e37 || state.least < 1e-37 * (1 + 2 * slack))
      return false;
    const double due = static_cast<double>(state.product) * state.special;
    return has_float(got, due, rules.result) ||
           std::abs(load_float(got, rules.result) - due) < slack * std::abs(due);
  }
  Allowed allowed(const State& state) const {
    if (state.has_nan) return {std::numeric_limits<long double>::quiet_NaN(), 0};
    return allowed_product(rules, state.total(), state.largest, state.least);
  }

  Rules rules;
  /// Half of what the spec allows, relatively.
  double slack = static_cast<double>(allowed_product(rules, 1, 1, 1).tolerance) / 2;
};

}  // namespace

template <>
OperatorChecks define_checks<Op::prod>() {
  using enum Values;
  static constexpr std::array values{factors, factors, factors, ties, special};
  return {.data = for_product,
          .random_values = values,
          .init = InitEffect::counted,
          .compare = compare_by_type<FloatProduct, IntegerFold<std::multiplies<>, 1>>,
          .clause =
              [](const Case& c, const Symptoms& symptoms) {
                if (symptoms.inexact && !symptoms.plain_data) return "float.prod.bound";
                if (symptoms.needs_length) return "view.size";
                return symptoms.plain_data || is_float(c.element.dtype) ? "reduce.sum"
                                                                        : "reduce.integer.wrap";
              },
          .float_clauses = {
              .nan = "float.special", .infinity = "float.special", .half = "reduce.half"}};
}

}  // namespace flipfold::conformance
