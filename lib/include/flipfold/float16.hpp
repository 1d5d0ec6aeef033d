// The two 16-bit float types. They are for storage: arithmetic on them happens in float.
#pragma once

#include <bit>
#include <cstdint>

namespace flipfold {

/// IEEE 754 binary16.
struct Float16 {
  std::uint16_t bits;

  Float16() = default;

  /// Rounds to nearest, ties to even.
  constexpr explicit Float16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = word & 0x7fffffffU;
    std::uint32_t half = 0;
    if (magnitude >= 0x47800000U) {  // 2^16 and up
      half = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x38800000U) {  // Below 2^-14: an ulp of 0.5f is an ulp of the result.
      half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ffU;
    } else {
      half = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    bits = static_cast<std::uint16_t>(half | ((word >> 16) & 0x8000U));
  }

  /// Exact.
  constexpr operator float() const {
    const std::uint32_t magnitude = bits & 0x7fffU;
    const std::uint32_t rebias = magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U;
    const std::uint32_t word =
        magnitude < 0x400U ? std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F)
                           : (magnitude << 13) + rebias;
    return std::bit_cast<float>(word | ((bits & 0x8000U) << 16));
  }
};

/// The upper half of a float.
struct BFloat16 {
  std::uint16_t bits;

  BFloat16() = default;

  /// Rounds to nearest, ties to even.
  constexpr explicit BFloat16(float value) : bits(0) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const bool nan = (word & 0x7fffffffU) > 0x7f800000U;
    const std::uint32_t rounded = nan ? word | 0x400000U : word + 0x7fffU + ((word >> 16) & 1U);
    bits = static_cast<std::uint16_t>(rounded >> 16);
  }

  /// Exact.
  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace flipfold
