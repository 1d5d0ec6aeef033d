// The reductions as plain loops over runs of terms, for loops.cpp.
//
// A fold has a `State` for one output, and takes its terms in any order. `merge` adds a state that
// started as `none`. `is_plainly_right` is a quick test that most right outputs pass. The others
// are held to `allowed`, which is the spec's.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "cases/runs.hpp"
#include "judge/expectation.hpp"

namespace flipfold::conformance::folds {

/// The terms of a run, in the source.
struct Run {
  const std::byte* first;
  std::int64_t stride;  ///< In bytes.
  std::int64_t count;
};

/// Each element, converted to the rules' accumulator and mapped. An integer keeps its sign.
void load_terms(const Rules& rules, const Run& run, double* terms);
void load_terms(const Rules& rules, const Run& run, std::int64_t* terms);

double load_float(const std::byte* bytes, DType type);

/// Whether `got` has the low bytes of `value`.
inline bool has_bits(const std::byte* got, std::int64_t value, DType type) {
  switch (size_of(type)) {
    case 1: return std::memcmp(got, &value, 1) == 0;
    case 2: return std::memcmp(got, &value, 2) == 0;
    case 4: return std::memcmp(got, &value, 4) == 0;
    default: return std::memcmp(got, &value, 8) == 0;
  }
}

/// Whether `got` is `value` rounded to a float `type`, or both are NaN.
inline bool has_float(const std::byte* got, double value, DType type) {
  if (std::isnan(value)) return std::isnan(load_float(got, type));
  if (type == DType::f32)
    return has_bits(got, std::bit_cast<std::int32_t>(static_cast<float>(value)), DType::f32);
  std::int64_t rounded = 0;
  store_float(reinterpret_cast<std::byte*>(&rounded), value, type);
  return has_bits(got, rounded, type);
}

inline long double number_of(std::int64_t bits, DType type) {
  const int spare = 64 - 8 * size_of(type);
  const std::uint64_t high = static_cast<std::uint64_t>(bits) << spare;
  if (is_signed(type)) return static_cast<long double>(static_cast<std::int64_t>(high) >> spare);
  return static_cast<long double>(high >> spare);
}

inline std::int64_t bits_of(long double integer) {
  return integer < 0 ? static_cast<std::int64_t>(integer)
                     : static_cast<std::int64_t>(static_cast<std::uint64_t>(integer));
}

/// Wrapping sums and products, operations on bits, and `any`, `all` and `count` of the terms'
/// truth.
template <class Combine, std::uint64_t Identity>
struct Integers {
  using Term = std::int64_t;
  using State = std::uint64_t;

  static constexpr State none = Identity;

  State start() const {
    return rules.init                       ? bits_of(*rules.init)
           : rules.result == DType::boolean ? Identity & 1
                                            : Identity;
  }
  void load(const Run& run, Term* terms) const { load_terms(rules, run, terms); }
  void add(State& total, Term x, std::int64_t /*position*/) const {
    total = Combine()(total, static_cast<std::uint64_t>(x));
  }
  void merge(State& total, State other, std::int64_t /*position*/) const {
    total = Combine()(total, other);
  }
  bool is_plainly_right(State total, const std::byte* got) const {
    return has_bits(got, static_cast<std::int64_t>(total), rules.result);
  }
  Allowed allowed(State total) const {
    return {number_of(static_cast<std::int64_t>(total), rules.result), 0};
  }

  Rules rules;
};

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
  void load(const Run& run, Term* terms) const { load_terms(rules, run, terms); }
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
  Allowed allowed(const State& state) const {
    if (state.has_nan) return {std::numeric_limits<long double>::quiet_NaN(), 0};
    const bool is_corrected = state.error != 0 && std::isfinite(state.sum);
    // From 2^53 the magnitudes' own sum is rounded, and could look less than it is.
    return allowed_sum(rules,
                       is_corrected ? static_cast<long double>(state.sum) + state.error : state.sum,
                       state.magnitudes, state.whole && state.magnitudes < 0x1p53);
  }

  Rules rules;
  bool is_mean = rules.op == Op::mean;
  double terms = static_cast<double>(rules.terms);
  double whole_limit = rules.accumulator == DType::f32 ? 0x1p24 : 0x1p53;
  /// Half of what the spec allows, for each unit of magnitude.
  double slack = static_cast<double>(allowed_sum(rules, 0, 1, false).tolerance) / 2;
};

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
  void load(const Run& run, Term* terms) const { load_terms(rules, run, terms); }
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
  void load(const Run& run, Term* keys) const {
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
    if (gives_position) return has_bits(got, best.position, rules.result);
    return is_real ? has_float(got, float_of(best.key), rules.result)
                   : has_bits(got, best.key ^ flip, rules.result);
  }
  Allowed allowed(const State& best) const {
    if (is_real && rules.nan_is_unordered && best.key == INT64_MAX) return {0, HUGE_VALL};
    if (gives_position) return {static_cast<long double>(best.position), 0};
    if (!is_real) return {number_of(best.key ^ flip, rules.result), 0};
    const double value = float_of(best.key);
    return {value, rules.zeros_tie && value == 0 ? std::numeric_limits<long double>::min() : 0};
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
  bool least = rules.op == Op::min || rules.op == Op::argmin;
  bool gives_position = rules.op == Op::argmin || rules.op == Op::argmax;
  bool is_real = is_float(rules.input);
  std::int64_t flip = (least ? -1 : 0) ^ (rules.input == DType::u64 ? INT64_MIN : 0);
};

}  // namespace flipfold::conformance::folds
