// The vector kernels of argmin and argmax, which work on ordered keys.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// The longest row that is searched in strips. A signed byte can index it.
inline constexpr std::int64_t max_short_row = 127;

/// For each output of argmin or argmax, the best key so far and its position.
struct ArgState {
  std::int64_t* keys;
  std::int64_t* positions;
  bool is_empty;  ///< There are none yet, and the memory is stale.

  /// Ties go to the lower position.
  bool is_beaten_by(std::int64_t output, std::int64_t key, std::int64_t position) const {
    return is_empty || key > keys[output] || (key == keys[output] && position < positions[output]);
  }
  void update(std::int64_t output, std::int64_t key, std::int64_t position) const {
    if (!is_beaten_by(output, key, position)) return;
    keys[output] = key;
    positions[output] = position;
  }
};

struct SearchKernels {
  /// The index of the first element in a one-row panel that has its largest key, which is `key`.
  /// All NaNs count as `first_nan`.
  std::int64_t (*find)(const Panel& row, std::int64_t key, const KeyCode& code);
  /// For each column, its largest key (all NaNs as `first_nan`) and the first row that has it.
  /// Both outputs are signed integers of the key's width, which must be able to count the rows.
  void (*search_columns)(std::byte* keys, std::byte* rows, const Panel& panel, const KeyCode& code);
  /// The same for each row, of at most `max_short_row` terms. Returns how many rows it took. It may
  /// be null.
  std::int64_t (*search_short_rows)(std::byte* keys, std::byte* indices, const Panel& panel,
                                    const KeyCode& code);
  /// Updates output `r` with the first largest key of row `r`, which is no longer than
  /// `max_row_length`.
  void (*search_rows)(const ArgState& state, const Panel& panel, const KeyCode& code);
  /// Updates each of `count` outputs with what `search_columns` or `search_short_rows` found.
  void (*update_from_columns)(const ArgState& state, const std::byte* keys, const std::byte* rows,
                              std::int64_t count, std::int64_t position,
                              std::int64_t position_down);
};

const SearchKernels& search_kernels(DType type);

}  // namespace flipfold::detail::cpu
