#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/runtime/host_memory.hpp"
#include "flipfold/prefetch.hpp"

namespace flipfold::detail::cpu {

using detail::prefetch;

/// Each line of the bytes from `low` up to `high`, which count from `base`.
inline void prefetch(const std::byte* base, std::int64_t low, std::int64_t high) {
  low -= (reinterpret_cast<std::intptr_t>(base) + low) & (cache_line - 1);
  for (; low < high; low += cache_line) prefetch(base, low);
}

/// Each line of `Bytes` in each of `Rows` rows, `ahead` bytes on. None if that is 0: prefetching
/// what is in the second-level cache slows a loop by a quarter.
template <std::int64_t Rows, std::int64_t Bytes>
[[gnu::always_inline]] inline void prefetch_rows(const std::byte* first, std::int64_t stride,
                                                 std::int64_t ahead) {
  if (ahead == 0) return;
#pragma GCC unroll 8
  for (std::int64_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 8
    for (std::int64_t at = 0; at < Bytes; at += cache_line)
      prefetch(first, ahead + r * stride + at);
  }
}

/// Each line of the first `bytes` of some short rows, `ahead` bytes on.
inline void prefetch_strip(const std::byte* first, std::int64_t rows, std::int64_t stride,
                           std::int64_t bytes, std::int64_t ahead) {
  if (stride >= 0 && stride <= bytes + cache_line) {
    for (std::int64_t at = 0; at < rows * stride; at += cache_line) prefetch(first, ahead + at);
  } else {
    for (std::int64_t r = 0; r < rows; ++r)
      prefetch(first, ahead + r * stride, ahead + r * stride + bytes);
  }
}

/// The lines from `low` up to `high` in the order of a walk by `stride`, which the hardware's
/// prefetcher can then follow.
inline void prefetch_towards(std::int64_t stride, const std::byte* base, std::int64_t low,
                             std::int64_t high) {
  if (stride >= 0) return prefetch(base, low, high);
  high += ~(reinterpret_cast<std::intptr_t>(base) + high - 1) & (cache_line - 1);
  for (; high > low; high -= cache_line) prefetch(base, high - 1);
}

}  // namespace flipfold::detail::cpu
