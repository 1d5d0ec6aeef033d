// The operators that add their terms, or their terms' exponentials: their data, their loops and
// their clauses.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "operators/operator_checks.hpp"
#include "oracle/definitions.hpp"

namespace flipfold::conformance {
namespace {

DataKinds for_integer_sum(const Case& c) {
  if (c.element.dtype == DType::boolean)
    return {{"view.size", 2, {"1"}},
            {"view.size", 1, {"1", "1", "0"}},
            {"type.bool", 1, {"1", "2", "128", "255"}}};
  const IntegerType of(c.element.dtype);
  DataKinds kinds{
      {"reduce.integer.wrap", 3, of({of.highest, of.highest - 1, of.highest - 2, of.highest - 6})},
      {"view.size", 2}};
  kinds[0].needles = {of({of.lowest, 1})};
  if (of.has_sign) {
    kinds[0].hay.emplace_back("-1");
    kinds.push_back({"reduce.integer.wrap", 1, of({of.lowest, of.lowest + 1, of.lowest + 3})});
  }
  return kinds;
}

/// A sum or a mean that is worked in floats, of any type.
DataKinds for_float_sum(const Case& c, std::int64_t terms) {
  const DType type = c.element.dtype;
  const bool is_mean = c.op == Op::mean;
  const std::string_view bound = is_mean ? "float.mean.bound" : "float.sum.bound";
  const std::string_view exactly = is_mean ? "reduce.mean" : "float.sum.whole";
  const bool is_real = is_float(type) || is_complex(type);
  if (type == DType::boolean)
    return {{bound, 1, {"1"}},
            {exactly, 1, {"0"}, {{"1", "1", "1"}}},
            {"type.bool", 1, {"0", "2", "255"}}};

  // A sum of whole numbers is exact only while their magnitudes are few, so zeros thin them out.
  Literals whole{"1", "2", "3"};
  if (terms > 1 << 22) {
    whole = {"1"};
    whole.resize(static_cast<std::size_t>(std::min<std::int64_t>(terms >> 22, 30)), "0");
  }
  DataKinds kinds{{exactly, 2, whole, {{"5", "7"}}, {}, is_real || is_signed(type)},
                  {"view.size", is_mean ? 3 : 1, {"0"}, {{"1", "2", "4", "8", "16", "32"}}},
                  {bound, 1}};
  if (!is_real) {
    const IntegerType of(type);
    kinds.insert(
        kinds.begin(),
        {bound, 1, {"0"}, {of({of.highest, of.highest / 2, of.highest / 4, of.highest / 8})}});
    kinds.insert(kinds.begin() + 1, {bound, 3, of({of.highest, of.highest - 1, of.highest - 6})});
    return kinds;
  }

  const FloatType of(type);
  // An f16 result must not overflow, or any large total would do.
  const bool must_be_small =
      destination_element(c).dtype == DType::f16 && !is_mean && terms > 1 << 15;
  kinds.insert(kinds.end(),
               {{bound, 2, {must_be_small ? "0.0009" : "0.1"}},
                {bound, 1,
                 must_be_small ? Literals{"0.0003", "0.0007"}
                               : Literals{"1", of.next_after_one, "1.3", "1.7"}},
                {"float.special", 1, {"1", "-1"}, {{"nan"}, {"inf"}, {"-inf"}, {"inf", "-inf"}}}});
  kinds.insert(
      is_mean ? kinds.end() : kinds.begin(),
      {is_mean ? "reduce.mean" : "reduce.sum.zero", 1, {"-0"}, {{"1", "2", "4", "8"}, {}}});
  // Equal terms expose a single running total. Needles worth a thirtieth of the sum expose a
  // dropped element.
  const double hay = must_be_small ? 0.0009 : 0.1;
  const double weight =
      std::min(hay * static_cast<double>(terms) / 30 + 1, type == DType::f16 ? 15000 : HUGE_VAL);
  Literals needles;
  for (const double factor : {1.0, 1.5, 2.0, 4.0})
    needles.push_back(
        fmt::format("{:.3g}", factor * (c.map == Map::square ? std::sqrt(weight) / 4 : weight)));
  kinds.insert(kinds.begin(), {bound, 1, {fmt::format("{}", hay)}, {needles}});
  if (c.map != Map::identity) std::swap(kinds[0], kinds[is_mean ? 2 : 3]);
  // A total that is taken from a running one loses what follows a huge term.
  if (!c.segments.empty())
    kinds.insert(kinds.begin() + 1,
                 {.clause = bound, .weight = 3, .hay = {of.huge, "0.1", "0.1"}, .in_steps = true});
  if (c.skip_nan) kinds.insert(kinds.begin() + 1, {"float.special", 3, {"1", "inf", "-inf"}});
  if (c.element.size == 2)
    kinds.push_back({"reduce.half", 2, {"0"}, {{"60000", "60000", "-60000", "-59904"}}});
  if (element_count(c.shape) <= slow_data_elements && c.map != Map::square)
    kinds.insert(kinds.end(),
                 {{"device.subnormals", 1, {of.subnormal, "0"}}, {bound, 1, {of.huge, "1"}}});
  return kinds;
}

/// Gives the real data an imaginary part, and lets each needle stand in either part.
void make_complex(DataKinds& kinds) {
  const auto with_part = [](const std::string& real, const std::string& imaginary) {
    return real + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
  };
  for (DataKind& kind : kinds) {
    if (std::exchange(kind.cancels, false)) kind.hay.push_back(negated(kind.hay[0]));
    const Literals parts = kind.hay;
    for (std::size_t i = 0; i < parts.size(); ++i)
      kind.hay[i] = with_part(parts[i], parts[(i + 1) % parts.size()]);
    for (std::size_t set = kind.needles.size(); set-- > 0;) {
      Literals imaginary;
      for (const std::string& x : kind.needles[set]) imaginary.push_back(with_part("0", x));
      kind.needles.push_back(imaginary);
    }
  }
}

DataKinds for_exact_sum(const Case& c) {
  const FloatType of(c.element.dtype);
  const std::string& most = of.largest;
  return {{.clause = "exact.rounding", .weight = 3, .values = Values::spread},
          {"exact.rounding", 1},
          {"exact.rounding", 2, {"0.1", "0.3"}, {{most, of.huge, negated(of.huge), negated(most)}}},
          {"exact.special", 1, {"-0"}, {{"nan"}, {"inf"}, {"inf", "-inf"}, {"0"}, {}}}};
}

DataKinds for_sum(const Case& c, std::int64_t terms) {
  const DType result = destination_element(c).dtype;
  if (!is_float(result) && !is_complex(result)) return for_integer_sum(c);
  DataKinds kinds = c.exact ? for_exact_sum(c) : for_float_sum(c, terms);
  if (is_complex(result)) make_complex(kinds);
  return kinds;
}

Allowed allowed_sum(const Rules& rules, const oracle::Totals& totals) {
  const oracle::Type accumulator = to_oracle(rules.accumulator);
  const oracle::Output output =
      rules.op == Op::mean
          ? oracle::mean_of(oracle::bounded_sum(totals, accumulator), totals.n, accumulator)
          : oracle::sum_of(totals, accumulator);
  return {output.value, output.tolerance};
}

/// A sum or a mean. Its own error is negligible: it is worked in f64, and for an f64 accumulator
/// the error of each addition is kept too.
struct FloatSum {
  using Term = double;
  struct State {
    double sum = -0.0;
    double error = 0;
    double magnitudes = 0;  ///< Of the finite terms.
    bool whole = true;
    bool has_nan = false;

    double total() const { return error == 0 || !std::isfinite(sum) ? sum : sum + error; }
  };

  static constexpr State none{-0.0, 0, 0, true, false};

  State start() const {
    State state{.sum = rules.starts_from_plus_zero || rules.terms == 0 ? 0.0 : -0.0};
    if (rules.init) add(state, static_cast<double>(*rules.init), 0);
    return state;
  }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  void add(State& state, Term x, std::int64_t /*position*/) const {
    const double sum = state.sum + x;
    const double taken = sum - state.sum;
    if (rules.accumulator == DType::f64) state.error += (state.sum - (sum - taken)) + (x - taken);
    state.sum = sum;
    const double size = std::abs(x);
    if (size < 0x1p52) [[likely]] {
      state.magnitudes += size;
      state.whole &= size + 0x1p52 - 0x1p52 == size;
    } else {
      state.magnitudes += std::isfinite(size) ? size : 0;
      state.has_nan |= std::isnan(size);
    }
  }
  void merge(State& state, const State& other, std::int64_t /*position*/) const {
    const State before = state;
    add(state, other.sum, 0);
    state = {state.sum, state.error + other.error, before.magnitudes + other.magnitudes,
             before.whole && other.whole, before.has_nan || other.has_nan};
  }
  bool is_plainly_right(const State& state, const std::byte* got) const {
    if (!(state.magnitudes < 1e37)) return false;
    const double due = is_mean ? state.total() / terms : state.total();
    if (has_float(got, due, rules.result)) return true;
    const bool may_be_exact = state.whole && !is_mean && state.magnitudes <= whole_limit;
    return !may_be_exact &&
           std::abs(load_float(got, rules.result) - due) < slack * state.magnitudes;
  }
  Allowed allowed(const State& state) const { return allowed_sum(rules, totals_of(state)); }
  oracle::Totals totals_of(const State& state) const {
    if (state.has_nan) return {terms, std::numeric_limits<long double>::quiet_NaN(), 0, false};
    const bool is_corrected = state.error != 0 && std::isfinite(state.sum);
    // From 2^53 the magnitudes' own sum is rounded, and could look less than it is.
    return {terms, is_corrected ? static_cast<long double>(state.sum) + state.error : state.sum,
            state.magnitudes, state.whole && state.magnitudes < 0x1p53};
  }

  Rules rules;
  bool is_mean = rules.op == Op::mean;
  double terms = static_cast<double>(rules.terms);
  double whole_limit = rules.accumulator == DType::f32 ? 0x1p24 : 0x1p53;
  /// Half of what the spec allows, for each unit of magnitude.
  double slack = static_cast<double>(allowed_sum(rules, {terms, 0, 1, false}).tolerance) / 2;
};

/// A float sum or mean with weights.
struct WeightedSum {
  using Term = double;
  struct State {
    FloatSum::State products;
    FloatSum::State weights;
    bool overflows;
  };

  State start() const { return {plain.start(), FloatSum::none, false}; }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  void weigh(State& state, Term x, Term weight) const {
    const double product =
        rules.accumulator == DType::f32 ? static_cast<float>(x * weight) : x * weight;
    plain.add(state.products, product, 0);
    plain.add(state.weights, weight, 0);
    state.products.whole = state.products.whole && state.weights.whole && x == std::rint(x);
    state.overflows |= std::isinf(product) && std::isfinite(x) && std::isfinite(weight);
  }
  bool is_plainly_right(const State& state, const std::byte* got) const {
    const double weights = state.weights.total();
    if (state.overflows || state.products.magnitudes >= 1e37) return false;
    if (!plain.is_mean) return plain.is_plainly_right(state.products, got);
    const double due = state.products.total() / weights;
    return weights > 1e-30 && weights < 1e30 && weights >= state.weights.magnitudes / 2 &&
           (has_float(got, due, rules.result) ||
            std::abs(load_float(got, rules.result) - due) < plain.slack * std::abs(due));
  }
  Allowed allowed(const State& state) const {
    if (state.overflows) return {0, HUGE_VALL};
    const oracle::Type accumulator = to_oracle(rules.accumulator);
    const oracle::Totals products = plain.totals_of(state.products);
    return allowed_by(plain.is_mean ? oracle::bounded_average(
                                          products, plain.totals_of(state.weights), accumulator)
                                    : oracle::bounded_dot(products, accumulator));
  }

  Rules rules;
  FloatSum plain{rules};
};

struct IntegerDot : IntegerFold<std::plus<>, 0> {
  static void weigh(State& total, Term x, Term weight) {
    total += static_cast<State>(x) * static_cast<State>(weight);
  }
};

void compare_sums(const Reduction& reduction, std::span<const Rules> rules,
                  Comparison& comparison) {
  const bool is_real = is_float(rules[0].accumulator);
  const auto compare = reduction.weights == nullptr
                           ? compare_by_type<FloatSum, IntegerFold<std::plus<>, 0>>
                       : is_real ? compare_selected_by<WeightedSum>
                                 : compare_selected_by<IntegerDot>;
  compare(reduction, rules, comparison);
}

DataKinds for_logsumexp(const Case& c, std::int64_t terms) {
  constexpr std::string_view clause = "reduce.logsumexp";
  constexpr std::string_view bound = "float.logsumexp.bound";
  const DType type = c.element.dtype;
  if (type == DType::boolean)
    return {
        {bound, 2, {"0"}, {{"1"}}}, {bound, 1, {"1", "0"}}, {"type.bool", 1, {"1", "2", "128"}}};
  // Each of these needles weighs about as much as all the hay, which shows a running total.
  const auto weighty = [&](int more) { return fmt::format("{:.0f}", std::log1p(terms) + more); };
  DataKinds kinds{{bound, 3, {"0"}, {{weighty(0), weighty(1), weighty(0)}, {weighty(2)}}},
                  {bound, 2, {"0", "1", "2"}, {{"3"}, {"100"}}},
                  {bound, 1}};
  if (!is_float(type)) {
    const IntegerType of(type);
    kinds.push_back({clause, 2, of({of.lowest}), {of({of.highest}), of({of.lowest + 90}), {}}});
    return kinds;
  }
  const FloatType of(type);
  kinds.insert(kinds.begin() + 1,
               {{clause, 2, {"-inf"}, {{"-1", "0.5", "1"}, {negated(of.largest)}, {}}},
                {clause, 2, {"1000", "1004"}, {{"1024"}, {of.largest, negated(of.largest)}}},
                {clause, 2, {"-1000", "-1004"}, {{"-980"}, {}, {"1000"}}},
                {.clause = bound, .hay = {"-inf", "-2", "0", "1", "3"}, .in_steps = true},
                {.clause = bound, .hay = {"3", "2", "0", "-50"}, .in_steps = true},
                {clause, 2, {"1", "-inf"}, {{"nan"}, {"inf"}, {"inf", "inf"}, {"inf", "nan"}}}});
  if (type == DType::f16) kinds.insert(kinds.begin() + 1, {"reduce.half", 1, {"0", "0.5"}});
  return kinds;
}

struct LogSumExp {
  using Term = double;
  struct State {
    double largest;
    long double sum;  ///< Of exp(x - largest).
  };
  static constexpr State none{-HUGE_VAL, 0};

  static State start() { return none; }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
  static void add(State& state, Term x, std::int64_t /*position*/) { merge(state, {x, 1}, 0); }
  static void merge(State& state, State other, std::int64_t /*position*/) {
    if (other.largest > state.largest || std::isnan(other.largest)) std::swap(state, other);
    const double gap = other.largest - state.largest;
    if (gap > -100) state.sum += gap == 0 ? other.sum : other.sum * std::exp(gap);
  }

  bool is_plainly_right(const State& state, const std::byte* got) const {
    const auto sum = static_cast<double>(state.sum);
    const double due = state.largest + (sum > 1 ? std::log(sum) : 0);
    return has_float(got, due, rules.result) ||
           std::abs(load_float(got, rules.result) - due) < slack;
  }
  Allowed allowed(const State& state) const {
    const oracle::Output output =
        oracle::bounded_logsumexp(static_cast<oracle::Number>(rules.terms), state.largest,
                                  state.sum, to_oracle(rules.accumulator));
    return {output.value, output.tolerance};
  }

  Rules rules;
  /// Half of the least that the spec allows.
  double slack = rules.terms == 0 ? 0 : static_cast<double>(allowed({0, 1}).tolerance) / 2;
};

}  // namespace

template <>
OperatorChecks define_checks<Op::sum>() {
  return {.data = for_sum,
          .random_values = values_for_adding,
          .init = InitEffect::added,
          .compare = compare_sums,
          .clause =
              [](const Case& c, const Symptoms& symptoms) {
                if (symptoms.inexact) return "float.sum.bound";
                if (symptoms.needs_length) return "view.size";
                return symptoms.plain_data || is_float(c.element.dtype) ? "reduce.sum"
                                                                        : "reduce.integer.wrap";
              },
          .float_clauses = {"float.special", "float.special", "reduce.sum.zero", "reduce.half"}};
}

template <>
OperatorChecks define_checks<Op::mean>() {
  return {.data = for_sum,
          .random_values = values_for_adding,
          .compare = compare_sums,
          .clause =
              [](const Case& /*c*/, const Symptoms& symptoms) {
                if (symptoms.inexact && !symptoms.plain_data) return "float.mean.bound";
                return symptoms.needs_length ? "view.size" : "reduce.mean";
              },
          .float_clauses = {"float.special", "float.special", "reduce.sum.zero", "reduce.half"}};
}

template <>
OperatorChecks define_checks<Op::logsumexp>() {
  return {.data = for_logsumexp,
          .random_values = values_for_comparing,
          .compare = compare_by<LogSumExp>,
          .clause =
              [](const Case& /*c*/, const Symptoms& symptoms) {
                return symptoms.needs_length ? "float.logsumexp.bound" : "reduce.logsumexp";
              },
          .float_clauses = {.nan = "reduce.logsumexp", .infinity = "reduce.logsumexp"}};
}

}  // namespace flipfold::conformance
