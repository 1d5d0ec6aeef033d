#include <algorithm>
#include <span>

#include "cpu/reverse/move_kernels.hpp"

namespace flipfold::detail::cpu {

namespace {

constexpr std::uint8_t zero = 0x80;
/// A shorter row is mostly its ends, which the line's loads would overrun.
constexpr std::int64_t least_row_bytes = 256;

/// A shuffle stays within its block of 16 bytes, so what each block needs must lie in two.
std::optional<Cell::Line> find_line(const Move& move) {
  const std::int64_t size = move.cell;
  const bool mirrored = move.row().source < 0;
  const std::int64_t bytes = 64 - 64 % size;
  const auto lane_of = [&](std::int64_t byte) { return mirrored ? byte ^ 48 : byte; };
  std::array<std::int64_t, 64> needs{};  // From the start of the lane's block.
  for (std::int64_t start = 0; start < bytes; start += size) {
    for (std::int64_t i = 0; i < size; ++i) {
      needs[start + i] = (mirrored ? -start : start) + (move.shuffled ? move.order[i] : i) -
                         (lane_of(start + i) & 48);
    }
  }
  const auto [low, high] = std::ranges::minmax(std::span(needs).first(bytes));
  if (high - low >= 32) return std::nullopt;

  Cell::Line line{{low, high - 15}, {}};
  for (auto& table : line.tables) table.fill(zero);
  for (std::int64_t byte = 0; byte < bytes; ++byte) {
    const int window = needs[byte] - low < 16 ? 0 : 1;
    line.tables[window][lane_of(byte)] =
        static_cast<std::uint8_t>(needs[byte] - line.windows[window]);
  }
  return line;
}

}  // namespace

Cell::Cell(const Move& move) : size(move.cell), order(move.shuffled ? move.order.data() : nullptr) {
  const auto source_of = [&](std::int64_t byte) { return order == nullptr ? byte : order[byte]; };
  if (size <= 16) {
    // A mirrored row is loaded so that the vector ends with its first cell.
    const bool mirrored = move.row().source < 0;
    std::int64_t start = 0;
    tables[0] = {};
    for (; start + size <= 16; start += size) {
      for (std::int64_t byte = 0; byte < size; ++byte) {
        tables[0][start + byte] =
            static_cast<std::uint8_t>((mirrored ? 16 - size - start : start) + source_of(byte));
      }
    }
    if (start == 16) return;
    if (move.row().extent * size >= least_row_bytes) line = find_line(move);

    // Those 16 bytes are of the last `start + size`, whose two ends are the windows.
    const std::int64_t lowest = mirrored ? 0 : -start;
    end_windows = {lowest, lowest + start + size - 16};
    tables[1].fill(zero);
    tables[2].fill(zero);
    for (std::int64_t byte = 15, back = 0, within = size - 1; byte >= 0; --byte) {
      const std::int64_t source = (mirrored ? back : -back) + source_of(within);
      const int window = source - lowest < 16 ? 0 : 1;
      tables[1 + window][byte] = static_cast<std::uint8_t>(source - end_windows[window]);
      back += within == 0 ? size : 0;
      within = (within == 0 ? size : within) - 1;
    }
    return;
  }

  // The last 16 bytes overlap the ones before, so that nothing outside the cell is touched.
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
