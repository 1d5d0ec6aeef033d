// A sum of floats as a fixed-point number in base 2^32, and its one rounding. The unit is the least
// subnormal f64, so the digit at place `i` counts multiples of 2^(32 i - 1074).
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "core/exact.hpp"

namespace flipfold::detail {

/// Which infinities a sum has met. A NaN counts as both.
inline constexpr unsigned plus_infinity = 1;
inline constexpr unsigned minus_infinity = 2;

/// An f64 as `significand << shift` units, unless it is not finite.
struct FixedPoint {
  explicit FixedPoint(double x) {
    constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
    const auto bits = std::bit_cast<std::int64_t>(x);
    const auto exponent = static_cast<unsigned>(bits >> 52 & 0x7ff);
    const std::int64_t sign = bits >> 63;
    const std::int64_t fraction = bits & (hidden_bit - 1);
    significand = ((exponent == 0 ? fraction : fraction | hidden_bit) ^ sign) - sign;
    shift = exponent == 0 ? 0 : exponent - 1;
    if (exponent == 0x7ff) [[unlikely]] {
      infinities = fraction != 0 ? plus_infinity | minus_infinity
                   : sign == 0   ? plus_infinity
                                 : minus_infinity;
    }
  }

  std::int64_t significand;
  unsigned shift;
  unsigned infinities = 0;
};

/// It has either sign, and is at most 2^31 in size. So any part of a number has the sign of its
/// highest digit that is not 0.
struct Digit {
  std::int32_t value;
  std::int32_t place;
};

/// The digits of one sum that are not 0.
class Digits {
 public:
  /// Room for the range of f64, the carries of 2^62 terms, and a sign.
  static constexpr int places = 68;

  Digits() { digits_[0] = {0, INT32_MIN}; }

  /// Places must rise.
  void append(std::int32_t value, int place) {
    if (value != 0) digits_[++count_] = {value, place};
  }
  std::span<const Digit> nonzero() const { return std::span(digits_).subspan(1, count_); }

  /// The sum over `divisor`, rounded and held in an f64. A sum of 0 gives +0, and a divisor of 0
  /// gives NaN.
  double rounded(const Rounding& rounding, std::int64_t divisor) const;

  unsigned infinities = 0;

 private:
  std::array<Digit, places + 1> digits_;  ///< The first is a 0 that lies below every place.
  int count_ = 0;
};

}  // namespace flipfold::detail
