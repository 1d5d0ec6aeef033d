#include "cpu/reduce/operand_reader.hpp"

#include <cstring>
#include <utility>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/select_kernels.hpp"
#include "cpu/simd/transpose_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// Runs of exactly `Size` bytes.
template <std::size_t Size>
void gather_cells(std::byte* to, const Panel& panel, const Runs& runs) {
  const std::int64_t count = runs.count;
  const std::int64_t rows = panel.rows;
  const std::int64_t stride = panel.row_stride;
  const std::byte* const from = panel.data;
  const auto move = [=](std::int64_t r, std::int64_t j, std::int64_t offset) {
    std::memcpy(to + (r * count + j) * Size, from + r * stride + offset, Size);
  };
  if (rows > count || std::abs(stride) < cache_line) {
    for (std::int64_t j = 0; j < count; ++j) {
      const std::int64_t offset = runs.offsets[j];
      prefetch(from, offset + panel.ahead);
#pragma GCC unroll 4
      for (std::int64_t r = 0; r < rows; ++r) move(r, j, offset);
    }
  } else {
    const std::int64_t* const offsets = runs.offsets;
    for (std::int64_t r = 0; r < rows; ++r) {
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < count; ++j) move(r, j, offsets[j]);
    }
  }
}

/// Runs of at least `Piece` bytes. The last piece of each overlaps the one before it.
template <std::size_t Piece>
void gather_runs(std::byte* to, const Panel& panel, const Runs& runs) {
  const auto [offsets, count, bytes] = runs;
  const std::int64_t ahead = panel.ahead;
  const std::int64_t last = bytes - static_cast<std::int64_t>(Piece);
  for (std::int64_t r = 0; r < panel.rows; ++r) {
    const std::byte* const row = panel.data + r * panel.row_stride;
    for (std::int64_t j = 0; j < count; ++j, to += bytes) {
      const std::byte* const from = row + offsets[j];
      for (std::int64_t at = 0; at < last; at += Piece) {
        if constexpr (Piece == cache_line) prefetch(from, ahead + at);
        std::memcpy(to + at, from + at, Piece);
      }
      prefetch(from, ahead + last);
      std::memcpy(to + last, from + last, Piece);
    }
  }
}

auto find_gather(std::int64_t bytes) {
  switch (bytes) {
    case 1: return gather_cells<1>;
    case 2: return gather_cells<2>;
    case 4: return gather_cells<4>;
    case 8: return gather_cells<8>;
    default:
      return bytes >= 64   ? gather_runs<64>
             : bytes >= 16 ? gather_runs<16>
             : bytes >= 8  ? gather_runs<8>
             : bytes >= 4  ? gather_runs<4>
                           : gather_runs<2>;
  }
}

}  // namespace

OperandReader::OperandReader(const std::byte* first, const InputRange& range, int size,
                             Stride<ReduceAxis> stride, Arena& arena)
    : first_(first + range.offset),
      limit_(first + range.end, range.has_holes),
      size_(size),
      stride_(stride),
      tiles_{arena.take(scratch_tile_bytes / 8), arena.take(scratch_tile_bytes / 8)} {}

void OperandReader::densify(std::int64_t stride) {
  std::byte* const tile = spare_tile();
  if (panel_.row_stride == size_ && stride != 0 && panel_.rows > 1) {
    find_transpose(size_)(tile, panel_.length * size_,
                          {panel_.data, panel_.limit, panel_.length, panel_.rows, stride});
  } else {
    select_kernels(size_).densify(tile, panel_, stride);
  }
  move_to(tile, panel_.rows, panel_.length);
}

void OperandReader::gather(const Runs& runs) {
  std::byte* const tile = spare_tile();
  find_gather(runs.bytes)(tile, panel_, runs);
  move_to(tile, panel_.rows, runs.count * runs.bytes / size_);
}

void OperandReader::transpose() {
  std::byte* const tile = spare_tile();
  find_transpose(size_)(tile, panel_.rows * size_, panel_);
  // Memory would idle during the fold, so that prefetches too: half a tile further on.
  const bool in_sequence =
      panel_.ahead == panel_.rows * panel_.row_stride && panel_.row_stride == panel_.length * size_;
  const std::int64_t next = reinterpret_cast<std::intptr_t>(panel_.data) -
                            reinterpret_cast<std::intptr_t>(tile) + panel_.ahead * 3 / 2;
  move_to(tile, panel_.length, panel_.rows);
  if (in_sequence) panel_.ahead = next;
}

}  // namespace flipfold::detail::cpu
