// Walking a large view quickly, as runs of elements along one of its dims.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

namespace flipfold::conformance {

/// A place in the source and in the destination, in bytes, and two row-major positions. It serves
/// as a stride too.
struct Offsets {
  std::int64_t in = 0;
  std::int64_t out = 0;
  std::int64_t position = 0;
  std::int64_t source_position = 0;  ///< Where `position` counts outputs or terms.
  std::int64_t mask = 0;             ///< These two are in bytes too.
  std::int64_t weight = 0;

  Offsets plus(const Offsets& stride, std::int64_t steps) const {
    return {in + steps * stride.in,
            out + steps * stride.out,
            position + steps * stride.position,
            source_position + steps * stride.source_position,
            mask + steps * stride.mask,
            weight + steps * stride.weight};
  }
};

struct StridedDim {
  std::int64_t extent = 1;
  Offsets stride = {};
};

/// The most elements in a run. That many wide values stay in the first cache.
inline constexpr std::int64_t longest_run = 1024;

/// Whether runs along `a` are cheaper: they are long enough to pay for starting, and then closer
/// together in the source.
inline bool makes_better_runs(const StridedDim& a, const StridedDim& b) {
  const auto cost = [](const StridedDim& dim) {
    return std::pair(-std::min<std::int64_t>(dim.extent, 16), std::abs(dim.stride.in));
  };
  return cost(a) < cost(b);
}

/// Whether no two indices of `dims` can have a byte in common.
inline bool are_distinct(std::vector<StridedDim> dims, std::int64_t element_size) {
  std::sort(dims.begin(), dims.end(), [](const StridedDim& a, const StridedDim& b) {
    return std::abs(a.stride.in) < std::abs(b.stride.in);
  });
  std::int64_t span = element_size;
  for (const StridedDim& dim : dims) {
    if (std::abs(dim.stride.in) < span) return false;
    span += std::abs(dim.stride.in) * (dim.extent - 1);
  }
  return true;
}

/// Calls `visit(offsets)` for each index of `dims`, in row-major order.
void for_each_offset(std::span<const StridedDim> dims, const Offsets& at, const auto& visit) {
  if (dims.empty()) return visit(at);
  for (std::int64_t i = 0; i < dims[0].extent; ++i)
    for_each_offset(dims.subspan(1), at.plus(dims[0].stride, i), visit);
}

/// Some dims, split into the one that runs lie along and the others.
struct Runs {
  explicit Runs(std::vector<StridedDim> dims) : others(std::move(dims)) {
    if (others.empty()) return;
    const auto best = std::min_element(others.begin(), others.end(), makes_better_runs);
    along = *best;
    others.erase(best);
  }

  /// Calls `visit(offsets, count)` for runs that hold each element once, in no stated order.
  void for_each(const Offsets& start, const auto& visit) const {
    for (std::int64_t done = 0; done < along.extent; done += longest_run) {
      const std::int64_t count = std::min(longest_run, along.extent - done);
      for_each_offset(others, start.plus(along.stride, done),
                      [&](const Offsets& at) { visit(at, count); });
    }
  }

  std::vector<StridedDim> others;
  StridedDim along;
};

/// Calls `use(size)`, with a size that the compiler knows if it is a common one. A `memcpy` or
/// `memcmp` of that size is then one instruction.
decltype(auto) with_known_size(std::int64_t size, const auto& use) {
  switch (size) {
    case 1: return use(std::integral_constant<std::size_t, 1>());
    case 2: return use(std::integral_constant<std::size_t, 2>());
    case 4: return use(std::integral_constant<std::size_t, 4>());
    case 8: return use(std::integral_constant<std::size_t, 8>());
    case 16: return use(std::integral_constant<std::size_t, 16>());
    default: return use(static_cast<std::size_t>(size));
  }
}

}  // namespace flipfold::conformance
