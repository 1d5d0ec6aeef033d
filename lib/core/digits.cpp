#include "core/digits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace flipfold::detail {
namespace {

double power_of_two(int exponent) {
  return std::bit_cast<double>(std::int64_t{exponent + 1023} << 52);
}

/// `digit` is the highest of those that are not 0. The others come before it, and then a 0.
double rounded(const Digit* digit, const Rounding& rounding) {
  const int top = digit->place;
  const auto take = [&](int place) { return digit->place == place ? (digit--)->value : 0; };
  const double first = take(top) * 0x1p64;
  const double second = take(top - 1) * 0x1p32;
  const double third = take(top - 2);
  // Of the lower digits, only the sign can matter.
  const double rest = digit->value == 0 ? 0 : std::copysign(0.25, digit->value);

  // The top two come to 53 bits and what those lose; the others join that without loss.
  const double high = first + second;
  const double low = (first - high) + second + (third + rest);
  const double nearest = high + low;
  const int exponent = 32 * (top - 2) - 1074;
  if (!rounding.narrow)
    return nearest * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);

  // Of the two f64s about an inexact sum, the odd one rounds on as the sum itself would.
  const double lost = (high - nearest) + low;
  auto bits = std::bit_cast<std::int64_t>(std::abs(nearest));
  if (lost != 0) bits = ((lost > 0) == (nearest > 0) ? bits : bits - 1) | 1;
  const double size = std::bit_cast<double>(bits) * power_of_two(exponent);
  const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) >> 52 << 52);
  const double big = std::max(power, rounding.least_normal) * rounding.shift;
  return std::copysign((size + big) - big, nearest);
}

/// The same for the quotient by `divisor`.
double rounded_quotient(const Digit* digit, std::int64_t divisor, const Rounding& rounding) {
  // These many places leave at least 64 bits of the quotient. What is left over stands in the next
  // place down: as its sign if nothing is rounded there, and below the least subnormal as a
  // quarter, a half or three quarters.
  constexpr int places = 5;
  __extension__ using Wide = __int128;
  const int top = digit->place;
  const int bottom = std::max(top - places + 1, 0);
  std::array<Wide, places + 3> quotient{};
  Wide remainder = 0;
  for (int place = top; place >= bottom; --place) {
    remainder = remainder * (Wide{1} << 32) + (digit->place == place ? (digit--)->value : 0);
    quotient[place - bottom + 1] = remainder / divisor;
    remainder %= divisor;
  }
  const Wide twice = 2 * (remainder < 0 ? -remainder : remainder);
  const int quarters = twice < divisor ? 1 : twice == divisor ? 2 : 3;
  const Wide sign = remainder != 0 ? remainder : digit->value;
  quotient[0] = sign == 0 ? 0 : Wide{sign < 0 ? -quarters : quarters} * (1 << 30);

  std::array<Digit, quotient.size() + 1> digits{{{0, INT32_MIN}}};
  Digit* last = digits.data();
  Wide carry = 0;
  for (int i = 0; i < std::ssize(quotient); ++i) {
    carry += quotient[i];
    const auto value = static_cast<std::int32_t>(carry);
    if (value != 0) *++last = {value, bottom - 1 + i};
    carry = (carry - value) >> 32;
  }
  return rounded(last, rounding);
}

}  // namespace

double Digits::rounded(const Rounding& rounding, std::int64_t divisor) const {
  switch (infinities) {
    case 0: break;
    case plus_infinity: return HUGE_VAL;
    case minus_infinity: return -HUGE_VAL;
    default: return NAN;
  }
  if (divisor == 0) return NAN;
  if (count_ == 0) return 0;
  return divisor == 1 ? detail::rounded(&digits_[count_], rounding)
                      : rounded_quotient(&digits_[count_], divisor, rounding);
}

}  // namespace flipfold::detail
