#include "cpu/reverse/move_kernels.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/simd/transpose_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reverse/move_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

using Wide = hn::ScalableTag<std::uint8_t>;
using Narrow = hn::Full128<std::uint8_t>;

/// The loads of a Cell's line reach past its cells by less than a cell.
constexpr std::int64_t line_margin = 16;

HWY_INLINE void move_cell(std::byte* to, const std::byte* from, const Cell& cell) {
  const std::uint8_t* const order = cell.order;
  const std::int64_t size = cell.size;
  for (std::int64_t i = 0; i < size; ++i) to[i] = from[order == nullptr ? i : order[i]];
}

/// Calls `on_row(to, from)` with the first cells of each row.
HWY_INLINE void for_each_row(Corner at, std::int64_t rows, const Steps& steps, const auto& on_row) {
  const std::int64_t to_down = steps.to.down;
  const std::int64_t from_down = steps.from.down;
  for (std::int64_t r = 0; r < rows; ++r) on_row(at.to + r * to_down, at.from + r * from_down);
}

/// Any strides. `Size` is the cell's, or 0 to go byte by byte.
template <std::size_t Size>
void copy_strided(Corner corner, Extent extent, const Steps& shared, const Cell& cell) {
  Steps steps = shared;  // A copy, which the stores cannot be thought to change.
  if (extent.cells < 8 && extent.rows > extent.cells) {  // The longer loop goes inside.
    std::swap(extent.rows, extent.cells);
    std::swap(steps.to.down, steps.to.along);
    std::swap(steps.from.down, steps.from.along);
  }
  for_each_row(corner, extent.rows, steps, [&](std::byte* to, const std::byte* from) HWY_ATTR {
#pragma GCC unroll 4
    for (std::int64_t c = 0; c < extent.cells; ++c) {
      if constexpr (Size == 0) {
        move_cell(to + c * steps.to.along, from + c * steps.from.along, cell);
      } else {
        std::memcpy(to + c * steps.to.along, from + c * steps.from.along, Size);
      }
    }
  });
}

/// How the bytes of a dense row go from one side to the other, a vector at a time.
enum class Way : std::uint8_t { straight, shuffled, mirrored };

template <Way How, class D>
HWY_INLINE hn::Vec<D> arranged(D d, hn::Vec<D> v, hn::Vec<D> table) {
  if constexpr (How != Way::straight) v = hn::TableLookupBytes(v, table);
  if constexpr (How == Way::mirrored) v = hn::ReverseBlocks(d, v);
  return v;
}

template <Way How>
void stream_dense(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  const Wide d;
  const auto table = hn::LoadDup128(d, cell.tables[0].data());
  const std::int64_t bytes = extent.cells * cell.size;
  if constexpr (How == Way::mirrored) corner.from += cell.size - lanes_of<Wide>;
  for_each_row(corner, extent.rows, steps, [&](std::byte* to, const std::byte* from) HWY_ATTR {
    for (std::int64_t at = 0; at < bytes; at += lanes_of<Wide>) {
      const auto in = load(d, How == Way::mirrored ? from - at : from + at);
      hn::Stream(arranged<How>(d, in, table), d, reinterpret_cast<std::uint8_t*>(to + at));
    }
  });
}

/// Rows of at least a vector's bytes, with cells that divide 16. A row's last vector overlaps the
/// one before it; it is loaded first, so that a swap reads nothing that it has written.
template <Way How, bool Swap, class D>
HWY_INLINE void move_dense_rows(D d, Corner corner, Extent extent, const Steps& steps,
                                const Cell& cell) {
  constexpr std::int64_t width = lanes_of<D>;
  const auto table = hn::LoadDup128(d, cell.tables[0].data());
  const auto arrange = [&](hn::Vec<D> v) HWY_ATTR { return arranged<How>(d, v, table); };
  if constexpr (How == Way::mirrored) corner.from += cell.size - width;
  constexpr std::int64_t direction = How == Way::mirrored ? -1 : 1;
  const std::int64_t last = extent.cells * cell.size - width;

  for_each_row(corner, extent.rows, steps, [&](std::byte* to, std::byte* from) HWY_ATTR {
    const auto last_in = load(d, from + direction * last);
    const auto last_out = Swap ? load(d, to + last) : last_in;
    for (std::int64_t at = 0; at < last; at += width) {
      const auto in = load(d, from + direction * at);
      if constexpr (Swap) store(arrange(load(d, to + at)), d, from + direction * at);
      store(arrange(in), d, to + at);
    }
    if constexpr (Swap) store(arrange(last_out), d, from + direction * last);
    store(arrange(last_in), d, to + last);
  });
}

/// Dense rows that are too short for a vector.
template <bool Swap>
void move_bytewise(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  for_each_row(corner, extent.rows, steps, [&](std::byte* to, std::byte* from) HWY_ATTR {
    for (std::int64_t c = 0; c < extent.cells; ++c, to += cell.size) {
      std::array<std::byte, 16> held{};
      if constexpr (Swap) std::copy_n(to, cell.size, held.data());
      move_cell(to, from + c * steps.from.along, cell);
      if constexpr (Swap) move_cell(from + c * steps.from.along, held.data(), cell);
    }
  });
}

template <Way How, bool Swap>
void move_dense(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  const std::int64_t bytes = extent.cells * cell.size;
  if (bytes >= lanes_of<Wide>)
    return move_dense_rows<How, Swap>(Wide(), corner, extent, steps, cell);
  if (bytes >= lanes_of<Narrow>)
    return move_dense_rows<How, Swap>(Narrow(), corner, extent, steps, cell);
  move_bytewise<Swap>(corner, extent, steps, cell);
}

/// The middle of a row of `bytes`, from byte `at`, with the Cell's line. Returns where it stopped.
template <bool Mirrored>
HWY_INLINE std::int64_t copy_lines(std::byte* to, const std::byte* from, std::int64_t at,
                                   std::int64_t bytes, const Cell::Line& line, int whole) {
  const Wide d;
  const std::array tables{hn::LoadU(d, line.tables[0].data()), hn::LoadU(d, line.tables[1].data())};
  const auto [low, high] = line.windows;
  for (; at + lanes_of<Wide> + line_margin <= bytes; at += whole) {
    const std::byte* const cell = Mirrored ? from - at : from + at;
    const auto v = hn::Or(hn::TableLookupBytesOr0(load(d, cell + low), tables[0]),
                          hn::TableLookupBytesOr0(load(d, cell + high), tables[1]));
    store(Mirrored ? hn::ReverseBlocks(d, v) : v, d, to + at);
  }
  return at;
}

/// Dense rows of cells that do not divide 16, such as RGB pixels. Each store holds some whole
/// cells and then bytes that the next store overwrites.
void copy_odd_cells(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  const std::int64_t last = extent.cells * cell.size - 16;
  if (last < 0) return move_bytewise<false>(corner, extent, steps, cell);
  const Narrow d;
  const auto table = hn::Load(d, cell.tables[0].data());
  const std::array end_tables{hn::Load(d, cell.tables[1].data()),
                              hn::Load(d, cell.tables[2].data())};
  const std::int64_t whole = 16 - 16 % static_cast<int>(cell.size);
  const bool mirrored = steps.from.along < 0;
  const std::int64_t first = mirrored ? cell.size - 16 : 0;
  const std::int64_t stride = mirrored ? -whole : whole;
  const std::int64_t last_cell = (extent.cells - 1) * steps.from.along;
  const std::array windows{last_cell + cell.end_windows[0], last_cell + cell.end_windows[1]};
  const int line_bytes = 64 - 64 % static_cast<int>(cell.size);

  for_each_row(corner, extent.rows, steps, [&](std::byte* to, const std::byte* from) HWY_ATTR {
    std::int64_t at = 0;
    if (lanes_of<Wide> == 64 && cell.line) {
      store(hn::TableLookupBytes(load(d, from + first), table), d, to);
      at = mirrored ? copy_lines<true>(to, from, whole, last + 16, *cell.line, line_bytes)
                    : copy_lines<false>(to, from, whole, last + 16, *cell.line, line_bytes);
    }
#pragma GCC unroll 2
    for (std::int64_t in = first + (mirrored ? -at : at); at < last; at += whole, in += stride)
      store(hn::TableLookupBytes(load(d, from + in), table), d, to + at);
    store(hn::Or(hn::TableLookupBytesOr0(load(d, from + windows[0]), end_tables[0]),
                 hn::TableLookupBytesOr0(load(d, from + windows[1]), end_tables[1])),
          d, to + last);
  });
}

/// A dense output from every `Step`th cell of the input, forwards or backwards: a stepped view, or
/// one channel of an image. The gaps are loaded too, but none past the row's ends.
template <class T, int Step, bool Mirrored>
void copy_stepped(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  constexpr std::int64_t size = sizeof(T);
  const std::int64_t cells = extent.cells;
  const auto addresses = reinterpret_cast<std::intptr_t>(corner.from) | steps.from.down;
  if (cells <= lanes || addresses % size != 0)
    return copy_strided<size>(corner, extent, steps, cell);

  for_each_row(corner, extent.rows, steps, [&](std::byte* to, const std::byte* from) HWY_ATTR {
    // Counted in the order of memory. The gap after the last cell is not the row's.
    const T* const in = reinterpret_cast<const T*>(from) - (Mirrored ? (cells - 1) * Step : 0);
    const auto take = [&](std::int64_t c) HWY_ATTR {
      const auto v = load_interleaved<Step>(d, in + c * Step)[0];
      store(Mirrored ? reversed(d, v) : v, d, to + (Mirrored ? cells - lanes - c : c) * size);
    };
    for (std::int64_t c = 0; c + lanes + 1 < cells; c += lanes) take(c);
    take(cells - 1 - lanes);
    std::memcpy(to + (Mirrored ? 0 : cells - 1) * size, in + (cells - 1) * Step, size);
  });
}

template <class T, int Step = 2>
MoveKernel stepped_kernel(const Move& move) {
  const std::int64_t step = move.row().source;
  if (std::abs(step) == Step * move.cell)
    return step < 0 ? copy_stepped<T, Step, true> : copy_stepped<T, Step, false>;
  if constexpr (Step < 4) return stepped_kernel<T, Step + 1>(move);
  return copy_strided<sizeof(T)>;
}

/// Shuffled cells of up to `Pieces` times 16 bytes, with any strides.
template <int Pieces>
void copy_large_cells(Corner corner, Extent extent, const Steps& shared, const Cell& cell) {
  const Steps steps = shared;
  const Narrow d;
  const std::int64_t last = cell.size - 16;
  auto tables = filled<std::size_t{Pieces} * Pieces>(hn::Zero(d));
  for (int i = 0; i < Pieces * Pieces; ++i)
    tables[i] = hn::Load(d, cell.tables[4 * (i / Pieces) + i % Pieces].data());

  for_each_row(corner, extent.rows, steps, [&](std::byte* row, const std::byte* source) HWY_ATTR {
    for (std::int64_t c = 0; c < extent.cells; ++c) {
      std::byte* const to = row + c * steps.to.along;
      const std::byte* const from = source + c * steps.from.along;
      auto in = filled<Pieces>(hn::Zero(d));
      for (std::int64_t i = 0; i < Pieces; ++i) {
        in[i] = load(d, from + (i + 1 < Pieces ? 16 * i : last));
      }
      for (std::int64_t o = 0; o < Pieces; ++o) {
        auto out = hn::Zero(d);
        for (std::int64_t i = 0; i < Pieces; ++i)
          out = hn::Or(out, hn::TableLookupBytesOr0(in[i], tables[Pieces * o + i]));
        store(out, d, to + (o + 1 < Pieces ? 16 * o : last));
      }
    }
  });
}

/// The input is dense from row to row, in either direction, and the output along each row.
void copy_transposed(Corner corner, Extent extent, const Steps& steps, const Cell& cell) {
  const auto [rows, cells] = extent;
  const std::int64_t lowest = steps.from.down < 0 ? rows - 1 : 0;
  const std::byte* const data = corner.from + lowest * steps.from.down;
  const std::byte* const end =
      data + std::max<std::int64_t>(0, (cells - 1) * steps.from.along) + rows * cell.size;
  const bool has_holes = std::abs(steps.from.along) - rows * cell.size >= least_page_bytes;
  find_transpose(cell.size)(corner.to + lowest * steps.to.down,
                            steps.from.down < 0 ? -steps.to.down : steps.to.down,
                            {data, {end, has_holes}, cells, rows, steps.from.along});
}

MoveKernel strided_kernel(const Move& move) {
  const bool gathers = move.mode == MoveMode::copy && move.row().destination == move.cell;
  switch (move.shuffled ? 0 : move.cell) {
    case 1: return gathers ? stepped_kernel<std::uint8_t>(move) : copy_strided<1>;
    case 2: return gathers ? stepped_kernel<std::uint16_t>(move) : copy_strided<2>;
    case 3: return copy_strided<3>;
    case 4: return gathers ? stepped_kernel<std::uint32_t>(move) : copy_strided<4>;
    case 8: return copy_strided<8>;
    case 12: return copy_strided<12>;
    case 16: return copy_strided<16>;
    default: return copy_strided<0>;
  }
}

template <Way How>
constexpr MoveKernels dense_kernels{move_dense<How, false>, move_dense<How, true>,
                                    stream_dense<How>, stream_lines};

MoveKernels find_move_kernels_here(const Move& move) {
  const auto copy_only = [](MoveKernel copy) {
    return MoveKernels{copy, nullptr, nullptr, stream_lines};
  };
  if (move.cell > 48) return copy_only(copy_large_cells<4>);
  if (move.cell > 32) return copy_only(copy_large_cells<3>);
  if (move.cell > 16) return copy_only(copy_large_cells<2>);
  switch (move.kind) {
    case MoveKind::runs: return dense_kernels<Way::straight>;
    case MoveKind::rows:
    case MoveKind::short_rows:
      if (16 % move.cell != 0) return copy_only(copy_odd_cells);
      return move.row().source < 0 ? dense_kernels<Way::mirrored> : dense_kernels<Way::shuffled>;
    case MoveKind::transposed:
      if (!move.shuffled && move.row().destination == move.cell &&
          find_transpose(move.cell) != nullptr &&
          std::abs(move.axes[move.axes.size() - 2].source) == move.cell) {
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
