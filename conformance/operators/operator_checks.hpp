// What the suite knows of each operator. The generators and the judge use this table, and have no
// special case for any operator.
#pragma once

#include <span>
#include <vector>

#include "operators/data_kind.hpp"
#include "oracle/output_checker.hpp"

namespace flipfold::conformance {

/// What `init` does to a result, which decides the values that would show it lost or repeated.
enum class InitEffect : std::uint8_t { none, added, counted, lowers, raises };

/// What is left of a failure once its case has been shrunk.
struct Symptoms {
  bool plain_data;    ///< It fails on small whole numbers.
  bool needs_length;  ///< It does, but only in a long array.
  bool inexact;       ///< The wrong output has a tolerance.
};

/// The clause to blame when a failure needs NaN, an infinity, -0 or 16-bit floats. Null where there
/// is none.
struct FloatClauses {
  const char* nan = nullptr;
  const char* infinity = nullptr;
  const char* minus_zero = nullptr;
  const char* half = nullptr;
};

struct OperatorChecks {
  /// The input patterns for a call with `terms` terms to each output: see `data_kinds`.
  DataKinds (*data)(const Case& c, std::int64_t terms);
  /// What a random case's values are drawn from. Some come twice, to be drawn more often.
  std::span<const Values> random_values;
  InitEffect init = InitEffect::none;
  /// Judges a large case, under each convention's rules.
  void (*compare)(const Reduction& reduction, std::span<const Rules> rules, Comparison& comparison);
  /// The clause of a failure that needs no option, layout or special value.
  const char* (*clause)(const Case& c, const Symptoms& symptoms);
  FloatClauses float_clauses = {};
};

/// Specialised for each operator, in the file of its family. The command does not link without one.
template <Op Operator>
OperatorChecks define_checks();

const OperatorChecks& checks_of(Op op);

/// They depend on the call's operator, types, map and number of terms. The most revealing kinds and
/// sets of needles come first, since the largest cases use only those.
DataKinds data_kinds(const Case& c);

// Several families share these.

inline constexpr std::array values_for_comparing{Values::random,   Values::random,   Values::ties,
                                                 Values::negative, Values::positive, Values::zeros,
                                                 Values::special,  Values::bits};
inline constexpr std::array values_for_adding{
    Values::whole,    Values::whole, Values::whole, Values::random,  Values::random,
    Values::positive, Values::ties,  Values::zeros, Values::special, Values::bits};

/// Data in which one needle is the least term, or else the greatest.
DataKinds for_extreme_integer(const Case& c, bool least, std::string_view clause);

}  // namespace flipfold::conformance
