// The vector kernels of the reductions. There is one set per way of loading and combining; the
// walk over dims, the threads and the accuracy of long sums are all outside them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/axes.hpp"
#include "core/recipe.hpp"
#include "cpu/runtime/read_limit.hpp"

namespace flipfold::detail::cpu {

/// A panel is some rows of dense elements: what a kernel takes in one call.
struct Panel {
  const std::byte* data;
  ReadLimit limit;
  std::int64_t rows;
  std::int64_t length;
  std::int64_t row_stride;  ///< In bytes.

  /// For argmin and argmax: the logical position of the first element, and how much it grows, never
  /// by less than 0, from one row to the next and along a row.
  std::int64_t position = 0;
  std::int64_t position_down = 0;
  std::int64_t position_along = 0;

  /// A kernel that reads an address prefetches the one this many bytes on. 0 for a panel in cache.
  std::int64_t ahead = 0;

  Panel some_rows(std::int64_t first, std::int64_t count) const {
    return {data + first * row_stride,        limit,         count,          length, row_stride,
            position + first * position_down, position_down, position_along, ahead};
  }

  /// The leading rows of a dense panel, with each `copies` of them joined into one.
  Panel widened(std::int64_t copies) const {
    return {data,
            limit,
            rows / copies,
            length * copies,
            row_stride * copies,
            position,
            position_down * copies,
            0,
            ahead};
  }
};

/// A panel over a piece of scratch, which always has a vector's room after it.
inline Panel padded_panel(const std::byte* data, std::int64_t rows, std::int64_t length, int size) {
  return {data, data + rows * length * size + 64, rows, length, length * size};
}

/// Kernels read this many rows at once, from far apart. With no prefetching, a Zen 2 core gets
/// about 60% as much bandwidth from one stream of addresses as from four, and less from two in one
/// page.
inline constexpr int bands = 4;

/// The longest row that `Fold::rows` takes. It bounds each lane's running total.
inline constexpr std::int64_t max_row_length = 2048;
/// Highway deinterleaves rows of up to this many.
inline constexpr std::int64_t max_tiny_row = 4;

/// The kernels of one operator, for one input type. A total is an operator's state for one output.
struct Fold {
  /// totals[r] = the fold of row r.
  void (*rows)(std::byte* totals, const Panel& panel, const KeyCode& code);
  /// The same for rows of 2 to `max_tiny_row` terms with no gap between them. `totals` has a
  /// vector's room after it. Only for a fold that has strips.
  void (*tiny_rows)(std::byte* totals, const Panel& panel, const KeyCode& code);
  /// totals[j] = totals[j] combined with the fold of column j, in one step per `bands` rows and at
  /// most one per row left over. `totals` has a vector's room after it. If `fresh`, what it holds
  /// is ignored, and the panel has a row.
  void (*columns)(std::byte* totals, bool fresh, const Panel& panel, const KeyCode& code);
  /// Sets totals to the identity.
  void (*clear)(std::byte* totals, std::int64_t count);
  /// Replaces the totals by their results, of one word each.
  void (*finish)(std::byte* totals, std::int64_t count);

  /// `rows` takes rows of up to this many in strips, as one stream of addresses. It may be 0.
  std::int64_t longest_in_strips;
  int input_size;
  DType total;  ///< The type of each word.
  /// How many steps a total can take with no risk of overflow or drift. It is then passed on.
  std::int64_t steps;
  /// Whether a total is fit to be the result, and not only a narrow stage on the way to it.
  bool final;
  /// The fold that takes this one's totals as its input.
  const Fold* next;
};

/// The fold for a recipe that does not compare, or null if its input must first be converted and
/// mapped. There always is one for the identity map from `work` to `work`.
const Fold* find_fold(Combine combine, Map map, DType input, DType work);

/// The kernels that work on ordered keys.
struct KeyKernels {
  const Fold* largest;
  /// Turns keys back into elements, in place.
  void (*decode)(std::byte* keys, std::int64_t count, const KeyCode& code);
};

const KeyKernels& key_kernels(DType type);

}  // namespace flipfold::detail::cpu
