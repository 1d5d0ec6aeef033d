// A sum of f64s with no rounding at all, as a fixed-point integer whose unit is the least
// subnormal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/digits.hpp"

namespace flipfold::detail::cpu {

/// Limb `i` counts multiples of 2^(32 i - 1074). A term goes whole into one limb, which has room
/// for `max_exact_terms` of them, so nothing is carried until the end.
class WideSum {
 public:
  /// Adds `count` floats or doubles, `stride` bytes apart.
  template <class T>
  void add(const std::byte* terms, std::int64_t count, std::int64_t stride) {
    if (std::is_same_v<T, float> && count >= worth_binning)
      return add_to_bins(terms, count, stride);
    std::uint64_t used = 0;
    for (std::int64_t i = 0; i < count; ++i) used |= add_term(load<T>(terms + i * stride));
    used_ |= used;
  }

  void add(WideSum other);

  /// Leaves this one empty.
  Digits take();

  void clear();

 private:
  __extension__ using Limb = __int128;

  /// Fewer floats than this do not pay for emptying the bins.
  static constexpr std::int64_t worth_binning = 16;

  template <class T>
  static T load(const std::byte* from) {
    T x;
    std::memcpy(&x, from, sizeof x);
    return x;
  }

  void add_to_bins(const std::byte* terms, std::int64_t count, std::int64_t stride);
  void empty_bins();

  /// Returns the bit of the limb that it went to.
  std::uint64_t add_term(double term) {
    const FixedPoint x(term);
    if (x.infinities != 0) [[unlikely]] {
      infinities_ |= x.infinities;
      return 0;
    }
    limbs_[x.shift / 32] += Limb{x.significand} << x.shift % 32;
    return std::uint64_t{1} << x.shift / 32;
  }

  std::array<Limb, 64> limbs_{};
  std::uint64_t used_ = 0;  ///< A bit for each limb that may not be 0.
  unsigned infinities_ = 0;

  /// A quicker way in for floats. Those of eight neighbouring exponents span 31 bits, so an f64
  /// adds 2^22 of them with no error.
  std::array<double, 32> bins_{};
  std::int64_t binned_ = 0;
};

}  // namespace flipfold::detail::cpu
