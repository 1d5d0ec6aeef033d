#pragma once

#include <cstddef>
#include <cstdint>

#include "core/checks.hpp"

namespace flipfold::detail::cpu {

/// How far a load of a whole vector may go past the elements that it is for.
struct ReadLimit {
  ReadLimit() = default;
  ReadLimit(const std::byte* last, bool holes = false) : end(last), has_holes(holes) {}

  /// Whether `loaded` bytes can be read at `from`, where the first `valid` bytes are elements.
  bool allows(const std::byte* from, std::int64_t valid, std::int64_t loaded) const {
    return end - from >= loaded && (!has_holes || ends_in_same_page(from, valid, loaded));
  }

  /// The same for each of some rows.
  bool allows_rows(const std::byte* first, std::int64_t rows, std::int64_t stride,
                   std::int64_t valid, std::int64_t loaded) const {
    if (end - first < (stride > 0 ? (rows - 1) * stride : 0) + loaded) return false;
    if (!has_holes || valid == loaded) return true;
    for (std::int64_t r = 0; r < rows; ++r) {
      if (!ends_in_same_page(first + r * stride, valid, loaded)) return false;
    }
    return true;
  }

  /// How many of those rows, from the first on, it allows.
  std::int64_t allowed_rows(const std::byte* first, std::int64_t rows, std::int64_t stride,
                            std::int64_t valid, std::int64_t loaded) const {
    if (allows_rows(first, rows, stride, valid, loaded)) return rows;
    if (!has_holes && stride > 0)
      return end - first < loaded ? 0 : (end - first - loaded) / stride + 1;
    std::int64_t r = 0;
    while (r < rows && allows(first + r * stride, valid, loaded)) ++r;
    return r;
  }

  const std::byte* end = nullptr;  ///< Nothing is read from here on.
  bool has_holes = false;          ///< A page before `end` may hold no element, and be unmapped.

 private:
  static bool ends_in_same_page(const std::byte* from, std::int64_t valid, std::int64_t loaded) {
    const auto start = reinterpret_cast<std::intptr_t>(from);
    return ((start + valid - 1) ^ (start + loaded - 1)) < least_page_bytes;
  }
};

}  // namespace flipfold::detail::cpu
