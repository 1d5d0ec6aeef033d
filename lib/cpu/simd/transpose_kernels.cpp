#include "cpu/simd/transpose_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/transpose_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// Dense rows of 2, 3 or 4 elements. Returns how many rows it took.
template <class T, int Length>
std::int64_t deinterleave(std::byte* to, std::int64_t to_stride, const Panel& from) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  const T* const in = reinterpret_cast<const T*>(from.data);
  const std::int64_t rows = from.rows / lanes * lanes;
  const std::int64_t band = ceil_div(rows / lanes, bands) * lanes;
  for (std::int64_t first = 0; first < band; first += lanes) {
    for (std::int64_t r = first; r < rows; r += band) {
      for (std::int64_t at = 0; at < Length * lanes * std::int64_t{sizeof(T)}; at += cache_line)
        prefetch(from.data + r * from.row_stride, from.ahead + at);
      const auto v = load_interleaved<Length>(d, in + r * Length);
      for (int j = 0; j < Length; ++j) store(v[j], d, to + j * to_stride + r * sizeof(T));
    }
  }
  return rows;
}

/// An address that the compiler cannot see through. It would otherwise work out each of a square's
/// beforehand, and have no registers to keep them in.
template <class Byte>
HWY_INLINE Byte* stepped(Byte* at, std::int64_t stride) {
  std::intptr_t next = reinterpret_cast<std::intptr_t>(at) + stride;
  asm volatile("" : "+r"(next));
  return reinterpret_cast<Byte*>(next);  // NOLINT(performance-no-int-to-ptr)
}

/// A vector whose blocks of 16 bytes lie `step` apart.
template <class D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* from, std::int64_t step) {
  if constexpr (lanes_of<D> == 16) {
    return load(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, from + lanes_of<D> / 32 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Squares of 16-byte rows, one below the other and each in a block of the vectors. The first
/// `columns` columns are stored, which are no more than `Most`. Interleaving the upper half of the
/// rows with the lower, log2(side) times over, transposes a square.
template <class T, int Most, class Bytes>
HWY_INLINE void transpose_squares(Bytes bytes, std::byte* to, std::int64_t to_stride,
                                  const std::byte* from, std::int64_t from_stride,
                                  std::int64_t columns) {
  const hn::Repartition<T, Bytes> d;
  constexpr int side = 16 / sizeof(T);
  auto v = filled<side>(hn::Zero(d));
  from = stepped(from, 0);
#pragma GCC unroll 16
  for (int r = 0; r < side; ++r, from = stepped(from, from_stride))
    v[r] = hn::BitCast(d, load_blocks(bytes, from, side * from_stride));
#pragma GCC unroll 4
  for (int round = 1; round < side; round *= 2) {
    const auto before = v;
#pragma GCC unroll 8
    for (std::size_t r = 0; r < side / 2; ++r) {
      v[2 * r] = hn::InterleaveLower(d, before[r], before[r + side / 2]);
      v[2 * r + 1] = hn::InterleaveUpper(d, before[r], before[r + side / 2]);
    }
  }
#pragma GCC unroll 16
  for (int j = 0; j < Most; ++j, to = stepped(to, to_stride)) {
    if (j < columns) store(hn::BitCast(bytes, v[j]), bytes, to);
  }
}

/// Takes strips of as many rows as a vector has lanes, from row `r` on, while they can be loaded.
/// Returns the next row.
template <class T, class Bytes>
HWY_INLINE std::int64_t transpose_strips(Bytes bytes, std::byte* to, std::int64_t to_stride,
                                         const Panel& from, std::int64_t r) {
  constexpr std::int64_t size = sizeof(T);
  constexpr int side = 16 / size;
  constexpr std::int64_t rows = lanes_of<Bytes> / size;
  const std::int64_t stride = from.row_stride;
  const std::int64_t loaded = ceil_div(from.length, side) * 16;
  const std::int64_t apart = stride > 2 * cache_line ? stride : cache_line;
  for (; r + rows <= from.rows; r += rows) {
    const std::byte* const row = from.data + r * stride;
    if (!from.limit.allows_rows(row, rows, stride, from.length * size, loaded)) break;
    for (std::int64_t at = 0; from.ahead != 0 && at < rows * stride; at += apart)
      prefetch(row, from.ahead + at);
    std::byte* column = to + r * size;
    std::int64_t j = 0;
    for (; from.length - j > side / 2; j += side, column += side * to_stride)
      transpose_squares<T, side>(bytes, column, to_stride, row + j * size, stride, from.length - j);
    if (j < from.length)
      transpose_squares<T, side / 2>(bytes, column, to_stride, row + j * size, stride,
                                     from.length - j);
  }
  return r;
}

template <class T>
void transpose(std::byte* to, std::int64_t to_stride, const Panel& shared) {
  constexpr std::int64_t size = sizeof(T);
  const Panel from = shared;  // As in FoldLoops::columns.
  const std::int64_t stride = from.row_stride;
  std::int64_t r = 0;

  const auto addresses =
      reinterpret_cast<std::intptr_t>(from.data) | reinterpret_cast<std::intptr_t>(to) | to_stride;
  if (stride == from.length * size && addresses % size == 0) {
    if (from.length == 2) r = deinterleave<T, 2>(to, to_stride, from);
    if (from.length == 3) r = deinterleave<T, 3>(to, to_stride, from);
    if (from.length == 4) r = deinterleave<T, 4>(to, to_stride, from);
  }

  r = transpose_strips<T>(hn::ScalableTag<std::uint8_t>(), to, to_stride, from, r);
  while (r < from.rows) {
    r = transpose_strips<T>(hn::Full128<std::uint8_t>(), to, to_stride, from, r);
    for (std::int64_t j = 0; r < from.rows && j < from.length; ++j)
      std::memcpy(to + j * to_stride + r * size, from.data + r * stride + j * size, size);
    ++r;
  }
}

Transpose find_transpose_here(std::int64_t size) {
  switch (size) {
    case 1: return transpose<std::uint8_t>;
    case 2: return transpose<std::uint16_t>;
    case 4: return transpose<std::uint32_t>;
    case 8: return transpose<std::uint64_t>;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(find_transpose_here);

Transpose find_transpose(std::int64_t size) {
  return HWY_DYNAMIC_DISPATCH(find_transpose_here)(size);
}

}  // namespace flipfold::detail::cpu
#endif
