// The vector kernels that stage a selection of terms, or a panel whose rows are not dense. Each
// writes a dense tile, which has a vector's room after it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// For elements of one size. A magnitude above `infinity` is a NaN, and no integer is one.
struct SelectKernels {
  /// Writes 1 for each term that is no NaN and is true in any side, and otherwise 0.
  void (*mark)(std::byte* to, const Panel& panel, std::uint64_t infinity);
  /// Copies the terms that are true in the side, and writes `stand_in` for the rest. A NaN loses
  /// its payload.
  void (*fill_in)(std::byte* to, const Panel& panel, std::uint64_t infinity,
                  std::uint64_t stand_in);
  /// Copies a panel whose elements are `stride` bytes apart along a row.
  void (*densify)(std::byte* to, const Panel& panel, std::int64_t stride);
};

const SelectKernels& select_kernels(int size);

}  // namespace flipfold::detail::cpu
