// For the library's loops, and those that custom_typed.hpp compiles with a user's operator.
#pragma once

#include <cstddef>
#include <cstdint>

namespace flipfold::detail {

/// Asks for a line in the second-level cache, which can wait for more lines at once than the first
/// can. The address need not be in any array.
inline void prefetch(const std::byte* base, std::int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(base) + offset),
                     0, 2);
  __asm__ volatile("");  // Or GCC would drop a function that only prefetches, as having no effect.
}

}  // namespace flipfold::detail
