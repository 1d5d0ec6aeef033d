// The vector kernels between a tile's totals and the destination.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace flipfold::detail::cpu {

struct ResultKernels {
  /// In place, of f32 and of f64. The divisor is a whole number that the type holds.
  void (*divide_f32)(std::byte* values, std::int64_t count, double divisor);
  void (*divide_f64)(std::byte* values, std::int64_t count, double divisor);
  /// The same, and sooner, for whole numbers with a vector's room after them.
  void (*divide_whole_f64)(std::byte* values, std::int64_t count, double divisor);
  /// Takes an element from each side in turn. There is one for each size of 1, 2, 4 and 8 bytes.
  std::array<void (*)(std::byte* to, const std::byte* first, const std::byte* second,
                      std::int64_t count),
             4>
      interleave;
  /// Writes whole, aligned cache lines past the cache.
  void (*stream_lines)(std::byte* to, const std::byte* from, std::int64_t bytes);
};

const ResultKernels& result_kernels();

}  // namespace flipfold::detail::cpu
