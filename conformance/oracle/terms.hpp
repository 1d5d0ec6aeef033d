// Loading terms and comparing results, for the folds of output_checker.hpp.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "cases/runs.hpp"
#include "oracle/expectation.hpp"

namespace flipfold::conformance {

/// The terms of a run, in the source.
struct TermRun {
  const std::byte* first;
  std::int64_t stride;  ///< In bytes.
  std::int64_t count;
};

/// Each element, converted to the rules' accumulator and mapped. An integer keeps its sign.
void load_terms(const Rules& rules, const TermRun& run, double* terms);
void load_terms(const Rules& rules, const TermRun& run, std::int64_t* terms);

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
struct IntegerFold {
  using Term = std::int64_t;
  using State = std::uint64_t;

  static constexpr State none = Identity;

  State start() const {
    return rules.init                       ? bits_of(*rules.init)
           : rules.result == DType::boolean ? Identity & 1
                                            : Identity;
  }
  void load(const TermRun& run, Term* terms) const { load_terms(rules, run, terms); }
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

}  // namespace flipfold::conformance
