// What must be done to a recipe's input before an accumulator's kernels can take it.
//
// Kernels read the common recipes where they lie, with one mask, one array of weights or a test for
// NaN. Anything else is staged: copied to a tile in the cache, with an element that changes no
// total in place of each term that is left out.
#pragma once

#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// The most outputs in a tile: their totals stay in the first-level cache.
inline constexpr std::int64_t max_tile_width = 4096;
/// The size of a panel that goes through a scratch tile, for the same reason.
inline constexpr std::int64_t scratch_tile_bytes = std::int64_t{16} << 10;

/// The most lanes that a vector of terms has, in a fold with a side.
inline constexpr std::int64_t repeated_side_elements = 16;

struct Reading {
  /// No kernel reads the input as it is, so each panel is converted and mapped first.
  bool converts = false;
  /// The selection is staged. Unless the fold has a side, the panel's says which terms are real.
  bool stages = false;
  /// The accumulator cannot tell a stand-in from a term, so another must watch that side.
  bool watches_selection = false;
  Extra extra = Extra::none;
  /// As in Fold. Other short rows must be transposed.
  std::int64_t longest_in_strips = 0;
  std::int64_t longest_row = max_row_length;
  /// The most outputs in a tile, and the fewest rows of them that are worth a kernel's call.
  std::int64_t width = max_tile_width;
  std::int64_t least_rows = bands;
  /// What takes the panels, unless the recipe is exact.
  const Fold* fold = nullptr;
};

/// For a recipe that is not exact.
Reading reading_of_fold(const Recipe& recipe);
/// For an accumulator that has kernels of its own, which know of no selection.
Reading reading_of_terms(const Recipe& recipe, bool converts);

/// As `key_encoding`, with a code that skips NaN where that saves staging.
KeyEncoding host_key_encoding(const Recipe& recipe, bool least);

/// The bits of an element of `type`, the input's or the work's, that stands for no term.
std::uint64_t stand_in(const Recipe& recipe, const Reading& reading, DType type);

}  // namespace flipfold::detail::cpu
