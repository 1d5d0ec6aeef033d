// A sum of f64s with no rounding at all, as a fixed-point integer whose unit is the least
// subnormal.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "flipfold/dtype.hpp"

namespace flipfold::detail::cpu {

/// Limb `i` counts multiples of 2^(32 i - 1074). A term goes whole into one limb, which has room
/// for `max_exact_terms` of them, so nothing is carried until the end.
class WideSum {
 public:
  void add(double x) {
    const auto bits = std::bit_cast<std::uint64_t>(x);
    const auto exponent = static_cast<unsigned>(bits >> 52 & 0x7ff);
    const auto sign = static_cast<std::int64_t>(bits) >> 63;
    const auto fraction = static_cast<std::int64_t>(bits & (hidden_bit - 1));
    if (exponent == 0x7ff) {
      infinities_ |= fraction != 0 ? positive | negative : sign == 0 ? positive : negative;
      return;
    }
    const unsigned place = exponent == 0 ? 0 : exponent - 1;
    const std::int64_t significand = exponent == 0 ? fraction : fraction | hidden_bit;
    limbs_[place / 32] += Limb{(significand ^ sign) - sign} * (std::int64_t{1} << place % 32);
    used_ |= std::uint64_t{1} << place / 32;
  }

  void add(const WideSum& other);

  /// The sum, rounded to `type` and held in an f64. A sum of 0 is +0. It leaves this one empty.
  double take(DType type);

  void clear();

 private:
  __extension__ using Limb = __int128;

  static constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
  /// A NaN counts as both.
  static constexpr unsigned positive = 1;
  static constexpr unsigned negative = 2;

  std::array<Limb, 64> limbs_{};
  std::uint64_t used_ = 0;  ///< A bit for each limb that may not be 0.
  unsigned infinities_ = 0;
};

}  // namespace flipfold::detail::cpu
