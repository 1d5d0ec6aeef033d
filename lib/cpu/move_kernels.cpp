#include "cpu/move_kernels.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/transpose_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/move_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

using Wide = hn::ScalableTag<std::uint8_t>;
using Narrow = hn::Full128<std::uint8_t>;

HWY_INLINE void move_cell(std::byte* to, const std::byte* from, const Cell& cell) {
  const std::uint8_t* const order = cell.order;
  const std::int64_t size = cell.size;
  for (std::int64_t i = 0; i < size; ++i) to[i] = from[order == nullptr ? i : order[i]];
}

/// Any strides. `Size` is the cell's, or 0 to go byte by byte.
template <std::size_t Size>
void copy_strided(const Block& shared, const Cell& cell) {
  Block b = shared;  // A copy, which the stores cannot be thought to change.
  if ((b.from.along < 0) != (b.from.down < 0)) b = backwards(b);  // See `zigzags`.
  if (b.cells < 8 && b.rows > b.cells) {                          // The longer loop goes inside.
    std::swap(b.rows, b.cells);
    std::swap(b.to.down, b.to.along);
    std::swap(b.from.down, b.from.along);
  }
  for (std::int64_t r = 0; r < b.rows; ++r) {
    std::byte* const to = b.to.first + r * b.to.down;
    const std::byte* const from = b.from.first + r * b.from.down;
#pragma GCC unroll 4
    for (std::int64_t c = 0; c < b.cells; ++c) {
      if constexpr (Size == 0) {
        move_cell(to + c * b.to.along, from + c * b.from.along, cell);
      } else {
        std::memcpy(to + c * b.to.along, from + c * b.from.along, Size);
      }
    }
  }
}

/// How the bytes of a dense row go from one side to the other, a vector at a time.
enum class Way : std::uint8_t { straight, shuffled, mirrored };
enum class Pass : std::uint8_t { copy, copy_from_end, swap };

/// One row of at least a vector's bytes, with cells that divide 16. The last vector overlaps the
/// one before it; it is loaded first, so that a swap reads nothing that it has written.
template <Way How, Pass Kind, class D>
HWY_INLINE void move_dense_row(D d, std::byte* to, std::byte* from, std::int64_t bytes,
                               const Cell& cell) {
  constexpr std::int64_t width = lanes_of<D>;
  const auto table = hn::LoadDup128(d, cell.tables[0].data());
  const auto arrange = [&](hn::Vec<D> v) HWY_ATTR {
    if constexpr (How != Way::straight) v = hn::TableLookupBytes(v, table);
    if constexpr (How == Way::mirrored) v = hn::ReverseBlocks(d, v);
    return v;
  };
  std::byte* const start = How == Way::mirrored ? from + cell.size - width : from;
  constexpr std::int64_t direction = How == Way::mirrored ? -1 : 1;

  const std::int64_t last = bytes - width;
  if constexpr (Kind == Pass::copy_from_end) {
    for (std::int64_t at = last; at > 0; at -= width) {
      store(arrange(load(d, start + direction * at)), d, to + at);
    }
    store(arrange(load(d, start)), d, to);
    return;
  }

  constexpr bool swap = Kind == Pass::swap;
  const auto last_in = load(d, start + direction * last);
  const auto last_out = swap ? load(d, to + last) : last_in;
#pragma GCC unroll 2
  for (std::int64_t at = 0; at < last; at += width) {
    const auto in = load(d, start + direction * at);
    if constexpr (swap) store(arrange(load(d, to + at)), d, start + direction * at);
    store(arrange(in), d, to + at);
  }
  if constexpr (swap) store(arrange(last_out), d, start + direction * last);
  store(arrange(last_in), d, to + last);
}

template <bool Swap>
HWY_INLINE void move_cells(std::byte* to, std::byte* from, std::int64_t along, std::int64_t cells,
                           const Cell& cell) {
  for (std::int64_t c = 0; c < cells; ++c, to += cell.size) {
    std::array<std::byte, 16> held{};
    if constexpr (Swap) std::copy_n(to, cell.size, held.data());
    move_cell(to, from + c * along, cell);
    if constexpr (Swap) move_cell(from + c * along, held.data(), cell);
  }
}

template <Way How, Pass Kind>
void move_dense(const Block& shared, const Cell& cell) {
  const Block b = shared;
  const std::int64_t bytes = b.cells * cell.size;
  for (std::int64_t r = 0; r < b.rows; ++r) {
    std::byte* const to = b.to.first + r * b.to.down;
    std::byte* const from = b.from.first + r * b.from.down;
    if (bytes >= lanes_of<Wide>) {  // NOLINT(bugprone-branch-clone): a target may have one width
      move_dense_row<How, Kind>(Wide(), to, from, bytes, cell);
    } else if (bytes >= lanes_of<Narrow>) {
      move_dense_row<How, Kind>(Narrow(), to, from, bytes, cell);
    } else {
      move_cells<Kind == Pass::swap>(to, from, b.from.along, b.cells, cell);
    }
  }
}

/// Dense rows of cells that do not divide 16, such as RGB pixels. Each store holds some whole
/// cells and then bytes that the next store overwrites.
void copy_odd_cells(const Block& shared, const Cell& cell) {
  const Block b = shared;
  const Narrow d;
  const auto table = hn::Load(d, cell.tables[0].data());
  const std::int64_t size = cell.size;
  const std::int64_t group = 16 / static_cast<int>(size);
  const std::int64_t back = b.from.along < 0 ? 16 - size : 0;
  for (std::int64_t r = 0; r < b.rows; ++r) {
    std::byte* const to = b.to.first + r * b.to.down;
    std::byte* const from = b.from.first + r * b.from.down;
    std::int64_t c = 0;
#pragma GCC unroll 2
    for (; c + group < b.cells; c += group) {
      store(hn::TableLookupBytes(load(d, from + c * b.from.along - back), table), d, to + c * size);
    }
    move_cells<false>(to + c * size, from + c * b.from.along, b.from.along, b.cells - c, cell);
  }
}

/// Shuffled cells of up to `Pieces` times 16 bytes, with any strides.
template <int Pieces>
void copy_large_cells(const Block& shared, const Cell& cell) {
  const Block b = shared;
  const Narrow d;
  const std::int64_t last = cell.size - 16;
  for (std::int64_t r = 0; r < b.rows; ++r) {
    for (std::int64_t c = 0; c < b.cells; ++c) {
      std::byte* const to = b.to.first + r * b.to.down + c * b.to.along;
      const std::byte* const from = b.from.first + r * b.from.down + c * b.from.along;
      std::array<hn::Vec<Narrow>, Pieces> in;
      for (std::int64_t i = 0; i < Pieces; ++i) {
        in[i] = load(d, from + (i + 1 < Pieces ? 16 * i : last));
      }
      for (std::int64_t o = 0; o < Pieces; ++o) {
        auto out = hn::Zero(d);
        for (std::int64_t i = 0; i < Pieces; ++i) {
          const auto table = hn::Load(d, cell.tables[4 * o + i].data());
          out = hn::Or(out, hn::TableLookupBytesOr0(in[i], table));
        }
        store(out, d, to + (o + 1 < Pieces ? 16 * o : last));
      }
    }
  }
}

/// The input is dense from row to row, in either direction, and the output along each row.
void copy_transposed(const Block& b, const Cell& cell) {
  const std::int64_t lowest = b.from.down < 0 ? b.rows - 1 : 0;
  const std::byte* const data = b.from.first + lowest * b.from.down;
  const std::byte* const end =
      data + std::max<std::int64_t>(0, (b.cells - 1) * b.from.along) + b.rows * cell.size;
  find_transpose(cell.size)(b.to.first + lowest * b.to.down,
                            b.from.down < 0 ? -b.to.down : b.to.down,
                            {data, end, b.cells, b.rows, b.from.along});
}

void stream_lines(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const Wide d;
  for (std::int64_t at = 0; at < bytes; at += lanes_of<Wide>) {
    hn::Stream(load(d, from + at), d, reinterpret_cast<std::uint8_t*>(to + at));
  }
}

MoveKernel strided_kernel(const Move& move) {
  switch (move.shuffled ? 0 : move.cell) {
    case 1: return copy_strided<1>;
    case 2: return copy_strided<2>;
    case 3: return copy_strided<3>;
    case 4: return copy_strided<4>;
    case 8: return copy_strided<8>;
    case 12: return copy_strided<12>;
    case 16: return copy_strided<16>;
    default: return copy_strided<0>;
  }
}

template <Way How>
MoveKernels dense_kernels(const Move& move) {
  return {zigzags(move) ? move_dense<How, Pass::copy_from_end> : move_dense<How, Pass::copy>,
          move_dense<How, Pass::swap>, stream_lines};
}

MoveKernels find_move_kernels_here(const Move& move) {
  const auto copy_only = [](MoveKernel copy) { return MoveKernels{copy, nullptr, stream_lines}; };
  if (move.cell > 48) return copy_only(copy_large_cells<4>);
  if (move.cell > 32) return copy_only(copy_large_cells<3>);
  if (move.cell > 16) return copy_only(copy_large_cells<2>);
  switch (move.kind) {
    case MoveKind::runs: return dense_kernels<Way::straight>(move);
    case MoveKind::rows:
    case MoveKind::short_rows:
      if (16 % move.cell != 0) return copy_only(copy_odd_cells);
      return move.row().in < 0 ? dense_kernels<Way::mirrored>(move)
                               : dense_kernels<Way::shuffled>(move);
    case MoveKind::transposed:
      if (!move.shuffled && move.row().out == move.cell && find_transpose(move.cell) != nullptr &&
          std::abs(move.axes[move.axes.size() - 2].in) == move.cell) {
        return copy_only(copy_transposed);
      }
      [[fallthrough]];
    default: return copy_only(strided_kernel(move));
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_move_kernels_here);

MoveKernels find_move_kernels(const Move& move) {
  return HWY_DYNAMIC_DISPATCH(find_move_kernels_here)(move);
}

}  // namespace flipfold::detail::cpu
#endif
