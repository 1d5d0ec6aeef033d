// The data generator of case lines. docs/formats.md specifies it, and stored lines depend on it:
// it can gain kinds of values, and must not change those that it has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cases/case.hpp"
#include "cases/runs.hpp"

namespace flipfold::conformance {

/// The `n`th output, from 0, of SplitMix64 started at `seed`.
constexpr std::uint64_t random_word(std::uint64_t seed, std::uint64_t n) {
  std::uint64_t z = seed + (n + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

/// Writes the element at row-major `position` of an array that is drawn from `values`.
void draw_element(std::byte* to, Element element, Values values, std::uint64_t seed,
                  std::uint64_t position);

/// The same for `count` elements, each of which is `stride.in` bytes and `stride.position`
/// positions past the last.
void draw_elements(std::byte* to, Element element, Values values, std::uint64_t seed,
                   std::int64_t position, const Offsets& stride, std::int64_t count);

}  // namespace flipfold::conformance
