// The vector kernels of the reductions. There is one set per way of loading and combining; the
// walk over dims, the threads and the accuracy of long sums are all outside them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/axes.hpp"
#include "core/recipe.hpp"
#include "cpu/runtime/read_limit.hpp"

namespace flipfold::detail::cpu {

/// A mask or weights, with an element for each of a panel's. Its rows are dense too.
struct Side {
  const std::byte* data = nullptr;  ///< Null if the panel has none.
  ReadLimit limit = {};
  std::int64_t row_stride = 0;
  std::int64_t ahead = 0;
  int size = 0;  ///< Of an element.
  /// Each row has one vector of equal elements, which stands for all. Only `Fold::columns` takes
  /// it.
  bool repeats = false;
};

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

  Side side = {};

  Panel some_rows(std::int64_t first, std::int64_t count) const {
    Panel some = *this;
    some.data += first * row_stride;
    some.side.data += first * side.row_stride;
    some.rows = count;
    some.position += first * position_down;
    return some;
  }

  /// The same part of each row, whose elements have `size` bytes.
  Panel some_columns(std::int64_t first, std::int64_t count, int size) const {
    Panel some = *this;
    some.data += first * size;
    some.side.data += side.repeats ? 0 : first * side.size;
    some.length = count;
    some.position += first * position_along;
    return some;
  }

  /// Whether each row follows the one before it, in the side too.
  bool is_dense(int size) const {
    return row_stride == length * size && side.row_stride == length * side.size && !side.repeats;
  }

  /// The leading rows of a dense panel, with each `copies` of them joined into one.
  Panel widened(std::int64_t copies) const {
    Panel wide = *this;
    wide.rows /= copies;
    wide.length *= copies;
    wide.row_stride *= copies;
    wide.side.row_stride *= copies;
    wide.position_down *= copies;
    wide.position_along = 0;
    return wide;
  }

  /// The side's elements in place of the terms.
  Panel side_panel() const {
    return {side.data, side.limit,    rows,           length,    side.row_stride,
            position,  position_down, position_along, side.ahead};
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

/// A float whose magnitude has at least these bits stands for no term, in a panel whose own NaNs
/// have been made canonical. That holds for the widened bits of a 16-bit float too.
inline constexpr std::uint64_t gap_f32 = 0x7fff0000;
inline constexpr std::uint64_t gap_f64 = 0x7fff000000000000;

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
  /// For a state of several words: replaces the totals by their results, of one word each, and
  /// returns their type. If each has two, the first go to `firsts`.
  DType (*finish)(std::byte* totals, std::byte* firsts, std::int64_t count, const Recipe& recipe);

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
  /// `rows` may take longer rows than all do, if it adds a batch of vectors in one step.
  std::int64_t longest_row = max_row_length;
  /// As `rows`, with one tree for all the rows of a length, wherever they are. Only for floats.
  void (*invariant_rows)(std::byte* totals, const Panel& panel, const KeyCode& code) = nullptr;
};

/// What a fold reads besides its terms, or leaves out of them.
enum class Extra : std::uint8_t {
  none,
  gaps,     ///< It skips the floats whose magnitude has at least the bits of `KeyCode::first_nan`.
  mask,     ///< The panel's side has a byte for each term.
  weights,  ///< The panel's side is of the terms' type.
};

/// The fold for a recipe that does not compare, or null if its input must first be converted and
/// mapped. There always is one for the identity map from `work` to `work`, with no extra; and for
/// an operator that counts its terms, with each that Reading can ask of it.
const Fold* find_fold(Combine combine, Map map, DType input, DType work, Extra extra = Extra::none);

/// The parts of that, for the operators of one word and for those of several.
const Fold* find_word_fold(Combine combine, Map map, DType input, DType work);
const Fold* find_weighted_fold(DType input, DType work, Extra extra);
const Fold* find_statistic_fold(Combine combine, DType input, DType work, Extra extra);

/// The kernels that work on ordered keys.
struct KeyKernels {
  const Fold* largest;
  /// Turns keys back into elements, in place.
  void (*decode)(std::byte* keys, std::int64_t count, const KeyCode& code);
};

const KeyKernels& key_kernels(DType type);

}  // namespace flipfold::detail::cpu
