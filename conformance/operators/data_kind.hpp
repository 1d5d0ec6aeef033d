// Input patterns that can expose a fault in a call: those in which every element matters to the
// answer, those in which one needle decides it, and those that fill a narrow lane or counter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

using Literals = std::vector<std::string>;

struct DataKind {
  std::string_view clause;
  /// How often it is chosen, relative to the others. One that exposes many faults has more.
  int weight = 1;
  /// What the array is filled with, in a short cycle. If it is empty, `values` fills the array.
  Literals hay = {};
  /// Each output gets one of these sets of needles among its terms.
  std::vector<Literals> needles = {};
  Values values = Values::random;
  /// The cycle has each of the hay's values with both signs, so that the total stays small.
  bool cancels = false;
  /// The hay's values come in order, each for a long stretch of an output's terms.
  bool in_steps = false;
  /// If not empty, the first term of an output.
  std::string first = {};
};

using DataKinds = std::vector<DataKind>;

/// Past this many elements, data that is slow to draw or to add is left out.
inline constexpr std::int64_t slow_data_elements = 1 << 16;

/// Literals of an integer type.
struct IntegerType {
  explicit IntegerType(DType type) : bits(8 * size_of(type)), has_sign(is_signed(type)) {}

  std::string operator()(std::uint64_t word) const {
    const std::uint64_t high = word << (64 - bits);
    return has_sign ? std::to_string(static_cast<std::int64_t>(high) >> (64 - bits))
                    : std::to_string(high >> (64 - bits));
  }
  Literals operator()(std::initializer_list<std::uint64_t> words) const {
    Literals literals;
    for (const std::uint64_t word : words) literals.push_back((*this)(word));
    return literals;
  }

  int bits;
  bool has_sign;
  std::uint64_t top_bit = std::uint64_t{1} << (bits - 1);
  std::uint64_t middle_bit = std::uint64_t{1} << bits / 2;
  std::uint64_t lowest = has_sign ? top_bit : 0;
  std::uint64_t highest = lowest - 1;
};

/// Literals of a float type, or of a complex one's parts.
struct FloatType {
  explicit FloatType(DType type) {
    if (type == DType::f16) *this = {"1.001", "65504", "6e-8", "1000"};
    if (type == DType::bf16) *this = {"1.01", "3.38e38", "1e-40", "1e30"};
    if (type == DType::f64 || type == DType::c128)
      *this = {"1.0000000000000002", "1.7976931348623157e308", "5e-324", "1e290"};
  }
  FloatType(const char* next, const char* most, const char* least, const char* large)
      : next_after_one(next), largest(most), subnormal(least), huge(large) {}

  std::string next_after_one = "1.0000001";
  std::string largest = "3.4028234e38";
  std::string subnormal = "1e-45";
  std::string huge = "1e28";  ///< Many of these still have a finite sum.
};

inline std::string negated(const std::string& x) {
  return x.starts_with('-') ? x.substr(1) : "-" + x;
}

}  // namespace flipfold::conformance
