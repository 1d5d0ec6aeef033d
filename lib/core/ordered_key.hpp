// Comparing any number as a signed integer of its own width.
//
// Hardware min and max disagree about NaN and signed zeros, and some flush subnormals. So no back
// end compares floats. Each maps an element's bits to a key, and takes the largest key:
//
//   bits = element & mask                       drops the sign for `abs`
//   bits ^= magnitude bits, if a float < 0      now -NaN < -inf < -0 < +0 < +inf < +NaN
//   key  = (bits ^ flip) - nans                 turns min into max; wraps the low NaNs to the top
//
// The steps can be undone, and one kernel per width serves min and max of every type.
#pragma once

#include <cstdint>

#include "flipfold/dtype.hpp"

namespace flipfold::detail {

/// Only the low bits of each field count. The default leaves a signed integer as it is.
struct KeyCode {
  std::uint64_t mask = ~std::uint64_t{0};
  std::uint64_t flip = 0;
  std::uint64_t nans = 0;       ///< How many NaNs have each sign; 0 for integers.
  std::uint64_t first_nan = 0;  ///< Keys from here up are NaN. For integers, the largest key.
  std::uint64_t quiet_nan = 0;  ///< The bits that those keys turn back into.

  /// Whether it is one that `with_nans_losing` made. Keys up to `last_nan` are then NaN.
  constexpr bool nans_lose() const { return nans >> 63 != 0; }
  constexpr std::uint64_t last_nan() const { return first_nan - 2 * nans; }
};

constexpr std::uint64_t sign_bit(DType type) { return std::uint64_t{1} << (8 * size_of(type) - 1); }

/// The code under which the largest key belongs to the least, or else the greatest, element.
constexpr KeyCode key_code(DType type, bool least) {
  const std::uint64_t magnitude = sign_bit(type) - 1;
  KeyCode code{.flip = least ? ~std::uint64_t{0} : 0, .first_nan = magnitude};
  if (is_unsigned(type)) code.flip ^= sign_bit(type);
  if (is_float(type)) {
    const int fraction_bits = type == DType::f16    ? 10
                              : type == DType::bf16 ? 7
                              : type == DType::f32  ? 23
                                                    : 52;
    code.nans = (std::uint64_t{1} << fraction_bits) - 1;
    code.first_nan = magnitude - 2 * code.nans + 1;
    code.quiet_nan = magnitude - code.nans / 2;
  }
  return code;
}

/// Of a float type.
constexpr std::uint64_t infinity_bits(DType type) {
  return sign_bit(type) - 1 - key_code(type, false).nans;
}

/// The code of a float type that wraps the high NaNs to the bottom instead, and so skips NaN.
constexpr KeyCode with_nans_losing(KeyCode code, DType type) {
  code.nans = 0 - code.nans;
  code.first_nan = sign_bit(type) - 1;
  return code;
}

/// The key of `bits`, which are not masked.
constexpr std::uint64_t to_key(std::uint64_t bits, DType type, const KeyCode& code) {
  if (is_float(type) && (bits & sign_bit(type)) != 0) bits ^= sign_bit(type) - 1;
  return (bits ^ code.flip) - code.nans;
}

}  // namespace flipfold::detail
