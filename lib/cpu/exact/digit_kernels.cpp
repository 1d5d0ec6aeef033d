#include "cpu/exact/digit_kernels.hpp"

#include <algorithm>
#include <bit>

#include "core/digits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/exact/digit_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

// These loops have no branches, so the compiler vectorises them for each target.
HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

constexpr std::int64_t hidden_bit = std::int64_t{1} << 52;
constexpr std::int64_t infinity = 0x7ff * hidden_bit;

/// The bits of a word's magnitude, or 0 if it is not finite.
HWY_INLINE std::int64_t finite_magnitude(double word) {
  const std::int64_t bits = std::bit_cast<std::int64_t>(word) & INT64_MAX;
  return bits < infinity ? bits : 0;
}

/// As in FixedPoint.
HWY_INLINE std::int64_t shift_of(std::int64_t magnitude) {
  return std::max<std::int64_t>((magnitude >> 52) - 1, 0);
}

Range places_of(std::span<const double> words) {
  // Twice the magnitudes, moved so that 0 wraps round to the greatest, and infinity to the least.
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (const double word : words) {
    const std::uint64_t twice = std::bit_cast<std::uint64_t>(word) << 1;
    least = std::min(least, twice - 1);
    most = std::max(most, twice + 2 * hidden_bit);
  }
  if (least / 2 + 1 >= infinity) return {0, 0};
  return {shift_of(static_cast<std::int64_t>(least / 2 + 1)) / 32,
          (shift_of(static_cast<std::int64_t>(most / 2 - hidden_bit)) + 52) / 32 + 1};
}

void add_words(std::span<std::int64_t> limbs, const double* words, int place) {
  for (std::size_t j = 0; j < limbs.size(); ++j) {
    const std::int64_t magnitude = finite_magnitude(words[j]);
    const std::int64_t shift = shift_of(magnitude);
    const auto significand = static_cast<std::uint64_t>(magnitude - shift * hidden_bit);
    const std::int64_t above = shift - std::int64_t{32} * place;
    const std::int64_t up = std::min<std::int64_t>(std::max<std::int64_t>(above, 0), 32);
    const std::int64_t down = std::min<std::int64_t>(std::max<std::int64_t>(-above, 0), 63);
    const auto bits = static_cast<std::int64_t>(significand << up >> down & 0xffff'ffff);
    limbs[j] += std::bit_cast<std::int64_t>(words[j]) < 0 ? -bits : bits;
  }
}

void add_digits(std::span<std::int64_t> limbs, const std::int32_t* digits) {
  for (std::size_t j = 0; j < limbs.size(); ++j) limbs[j] += digits[j];
}

void carry(std::span<std::int64_t> limbs, std::int32_t* digits) {
  for (std::size_t j = 0; j < limbs.size(); ++j) {
    const std::int64_t sum = limbs[j] + digits[j];
    digits[j] = static_cast<std::int32_t>(sum);
    limbs[j] = (sum + (std::int64_t{1} << 31)) >> 32;
  }
}

bool are_zero(std::span<const std::int64_t> limbs) {
  std::int64_t any = 0;
  for (const std::int64_t limb : limbs) any |= limb;
  return any == 0;
}

void mark(std::span<std::uint8_t> marks, const double* HWY_RESTRICT terms) {
  for (std::size_t j = 0; j < marks.size(); ++j) {
    const auto bits = std::bit_cast<std::int64_t>(terms[j]);
    const bool is_nan = (bits & INT64_MAX) > infinity;
    marks[j] |= (bits != INT64_MIN ? not_minus_zero : 0) | (bits == infinity ? plus_infinity : 0) |
                (bits == INT64_MIN + infinity ? minus_infinity : 0) |
                (is_nan ? plus_infinity | minus_infinity : 0);
  }
}

const DigitKernels* digit_kernels_here() {
  static constexpr DigitKernels kernels{places_of, add_words, add_digits, carry, are_zero, mark};
  return &kernels;
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(digit_kernels_here);

const DigitKernels& digit_kernels() { return *HWY_DYNAMIC_DISPATCH(digit_kernels_here)(); }

}  // namespace flipfold::detail::cpu
#endif
