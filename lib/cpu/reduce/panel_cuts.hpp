// The two ways of reshaping a panel so that a kernel gets whole vectors and several streams.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/simd/fold.hpp"

namespace flipfold::detail::cpu {

/// How many rows of a dense, narrow panel to read as one, for at least `lanes` elements in a row
/// and fewer than twice that. 1 if it is not dense, not narrow or not long enough to gain.
inline std::int64_t copies_per_row(const Panel& panel, int size, std::int64_t lanes) {
  std::int64_t copies = 1;
  if (!panel.is_dense(size)) return copies;
  while (copies * panel.length < lanes && 2 * copies * (2 * bands) <= panel.rows) copies *= 2;
  return copies;
}

/// The most rows in a panel that `for_each_row_batch` makes.
inline constexpr std::int64_t batch_rows = 256;

/// Cuts a panel whose elements all go to one output into panels that `Fold::rows` takes.
void for_each_row_batch(const Panel& panel, int size, const auto& visit) {
  const auto in_batches = [&](const Panel& rows) {
    for (std::int64_t r = 0; r < rows.rows; r += batch_rows) {
      visit(rows.some_rows(r, std::min(batch_rows, rows.rows - r)));
    }
  };
  if (panel.length <= max_row_length) {
    in_batches(panel);
    return;
  }

  const std::int64_t blocks = panel.length / max_row_length;
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    Panel cut = panel.some_rows(r, 1);
    cut.rows = blocks;
    cut.length = max_row_length;
    cut.row_stride = max_row_length * size;
    cut.side.row_stride = max_row_length * panel.side.size;
    cut.position_down = max_row_length * panel.position_along;
    in_batches(cut);
  }
  const Panel rest =
      panel.some_columns(blocks * max_row_length, panel.length % max_row_length, size);
  if (rest.length > 0) in_batches(rest);
}

}  // namespace flipfold::detail::cpu
