// The loops that add to the digits of many outputs at once. core/digits.hpp defines a place.
#pragma once

#include <cstdint>
#include <span>

#include "flipfold/options.hpp"

namespace flipfold::detail::cpu {

/// Among an output's marks, beside the two infinities: it has a term other than -0.
inline constexpr unsigned not_minus_zero = 4;

/// A limb is an output's share of one place, with room for what is still to be carried out of it.
/// Each pointer is to as many values as the span has.
struct DigitKernels {
  /// Covers every bit of the words that are finite. It is empty if they are all 0.
  Range (*places_of)(std::span<const double> words);
  /// Adds the 32 bits that each finite word has at `place`.
  void (*add_words)(std::span<std::int64_t> limbs, const double* words, int place);
  void (*add_digits)(std::span<std::int64_t> limbs, const std::int32_t* digits);
  /// Adds each limb to its digit, and leaves in the limb what goes on to the next place.
  void (*carry)(std::span<std::int64_t> limbs, std::int32_t* digits);
  bool (*are_zero)(std::span<const std::int64_t> limbs);
  /// Adds the marks that each term calls for.
  void (*mark)(std::span<std::uint8_t> marks, const double* terms);
};

const DigitKernels& digit_kernels();

}  // namespace flipfold::detail::cpu
