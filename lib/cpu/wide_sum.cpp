#include "cpu/wide_sum.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/exact.hpp"

namespace flipfold::detail::cpu {
namespace {

/// The highest three places of a number in base 2^32 whose digits have either sign. Each is at most
/// 2^31 in size, so any part of the number has the sign of its highest digit that is not 0.
class Head {
 public:
  /// Takes the digits that are not 0, from the lowest.
  void push(int place, std::int32_t digit) {
    for (int steps = std::min(place - place_, 3); steps > 0; --steps) {
      if (digits_[2] != 0) rest_ = digits_[2] > 0 ? 0.25 : -0.25;
      digits_ = {0, digits_[0], digits_[1]};
    }
    digits_[0] = digit;
    place_ = place;
  }

  double rounded(DType type) const {
    // The top two digits come to 53 bits and what those lose; the rest joins that without loss.
    const double top = digits_[0] * 0x1p64;
    const double high = top + digits_[1] * 0x1p32;
    const double low = (top - high) + digits_[1] * 0x1p32 + (digits_[2] + rest_);
    const double nearest = high + low;
    const int exponent = 32 * (place_ - 2) - 1074;
    if (type == DType::f64) return std::ldexp(nearest, exponent);

    // Of the two f64s about an inexact sum, the odd one rounds on as the sum itself would.
    const double lost = (high - nearest) + low;
    auto bits = std::bit_cast<std::int64_t>(nearest);
    if (lost != 0 && bits % 2 == 0) bits += (lost > 0) == (nearest > 0) ? 1 : -1;
    const double size = std::ldexp(std::abs(std::bit_cast<double>(bits)), exponent);
    const Rounding rounding(type);
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) >> 52 << 52);
    const double big = std::max(power, rounding.least_normal) * rounding.shift;
    return std::copysign((size + big) - big, nearest);
  }

 private:
  std::array<std::int32_t, 3> digits_{};
  double rest_ = 0;  ///< Stands for all the lower digits, of which only the sign can matter.
  int place_ = 0;
};

}  // namespace

void WideSum::add(const WideSum& other) {
  for (std::size_t i = 0; i < limbs_.size(); ++i) limbs_[i] += other.limbs_[i];
  used_ |= other.used_;
  infinities_ |= other.infinities_;
}

double WideSum::take(DType type) {
  Head head;
  Limb carry = 0;
  for (int place = 0; used_ != 0 || carry != 0; ++place) {
    if (carry == 0) place = std::countr_zero(used_);
    if (used_ != 0 && place == std::countr_zero(used_)) {
      carry += std::exchange(limbs_[place], 0);
      used_ &= used_ - 1;
    }
    const auto digit = static_cast<std::int32_t>(carry);
    if (digit != 0) head.push(place, digit);
    carry = (carry - digit) >> 32;
  }
  switch (std::exchange(infinities_, 0)) {
    case 0: return head.rounded(type);
    case positive: return HUGE_VAL;
    case negative: return -HUGE_VAL;
    default: return NAN;
  }
}

void WideSum::clear() {
  for (; used_ != 0; used_ &= used_ - 1) limbs_[std::countr_zero(used_)] = 0;
  infinities_ = 0;
}

}  // namespace flipfold::detail::cpu
