// The vector kernels between a tile's totals and the destination.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flipfold::detail::cpu {

struct ResultKernels {
  /// The divisor is a whole number that the quotient's type holds. The two arrays do not overlap.
  using Divide = void (*)(std::byte* to, const std::byte* from, std::int64_t count, double divisor);
  Divide divide_f32;
  Divide divide_f64;
  /// The same, and sooner, for whole numbers that the quotient's type holds.
  Divide divide_i32_as_f32;
  Divide divide_i32_as_f64;
  Divide divide_whole_f64;
  /// Of f64s, each by its own number.
  void (*divide_each)(std::byte* to, const std::byte* from, std::int64_t count,
                      const std::int64_t* divisors);
  /// Of magnitudes. `from` has a vector's room after it.
  void (*root_f32)(std::byte* to, const std::byte* from, std::int64_t count);
  void (*root_f64)(std::byte* to, const std::byte* from, std::int64_t count);
  /// Takes an element from each side in turn. There is one for each size of 1, 2, 4 and 8 bytes.
  std::array<void (*)(std::byte* to, const std::byte* first, const std::byte* second,
                      std::int64_t count),
             4>
      interleave;
  /// Of floats of 2, 4 and 8 bytes. A NaN is one whose magnitude has more bits than `infinity`.
  std::array<bool (*)(const std::byte* from, std::int64_t count, std::uint64_t infinity), 3>
      has_nan;
  /// Writes whole, aligned cache lines past the cache.
  void (*stream_lines)(std::byte* to, const std::byte* from, std::int64_t bytes);
};

const ResultKernels& result_kernels();

}  // namespace flipfold::detail::cpu
