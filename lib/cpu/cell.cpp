#include <algorithm>

#include "cpu/move_kernels.hpp"

namespace flipfold::detail::cpu {

Cell::Cell(const Move& move) : size(move.cell), order(move.shuffled ? move.order.data() : nullptr) {
  const auto source_of = [&](std::int64_t byte) { return order == nullptr ? byte : order[byte]; };
  if (size <= 16) {
    // A mirrored row is loaded so that the vector ends with its first cell.
    const bool mirrored = move.row().in < 0;
    tables[0] = {};
    for (std::int64_t start = 0; start + size <= 16; start += size) {
      for (std::int64_t byte = 0; byte < size; ++byte) {
        tables[0][start + byte] =
            static_cast<std::uint8_t>((mirrored ? 16 - size - start : start) + source_of(byte));
      }
    }
    return;
  }

  // The last 16 bytes overlap the ones before, so that nothing outside the cell is touched.
  constexpr std::uint8_t zero = 0x80;
  const auto start_of = [&](std::int64_t piece) { return std::min(16 * piece, size - 16); };
  for (auto& table : tables) table.fill(zero);
  for (std::int64_t to = 0; 16 * to < size; ++to) {
    for (std::int64_t byte = 0; byte < 16; ++byte) {
      const std::int64_t source = source_of(start_of(to) + byte);
      const std::int64_t from = source / 16;
      tables[4 * to + from][byte] = static_cast<std::uint8_t>(source - start_of(from));
    }
  }
}

}  // namespace flipfold::detail::cpu
