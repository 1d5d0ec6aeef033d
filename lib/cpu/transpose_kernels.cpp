#include "cpu/transpose_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/transpose_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// Dense rows of 2, 3 or 4 elements. Returns how many rows it took.
template <class T, int Length>
std::int64_t deinterleave(std::byte* to, std::int64_t to_stride, const Panel& from) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  const T* const in = reinterpret_cast<const T*>(from.data);
  const std::int64_t band = from.rows / (bands * lanes) * lanes;
  for (std::int64_t first = 0; first < band; first += lanes) {
    for (std::int64_t r = first; r < bands * band; r += band) {
      std::array<hn::Vec<decltype(d)>, Length> v;
      if constexpr (Length == 2) hn::LoadInterleaved2(d, in + r * Length, v[0], v[1]);
      if constexpr (Length == 3) hn::LoadInterleaved3(d, in + r * Length, v[0], v[1], v[2]);
      if constexpr (Length == 4) hn::LoadInterleaved4(d, in + r * Length, v[0], v[1], v[2], v[3]);
      for (int j = 0; j < Length; ++j) store(v[j], d, to + j * to_stride + r * sizeof(T));
    }
  }
  return bands * band;
}

/// A square of 16-byte rows, of which the first `columns` columns are stored. Interleaving the
/// upper half of the rows with the lower, log2(side) times over, transposes it.
template <class T>
HWY_INLINE void transpose_square(std::byte* to, std::int64_t to_stride, const std::byte* from,
                                 std::int64_t from_stride, std::int64_t columns) {
  const hn::Full128<T> d;
  const hn::Full128<std::uint8_t> bytes;
  constexpr int side = 16 / sizeof(T);
  std::array<hn::Vec<decltype(d)>, side> v;
  for (int r = 0; r < side; ++r) v[r] = hn::BitCast(d, load(bytes, from + r * from_stride));
  for (int round = 1; round < side; round *= 2) {
    const auto before = v;
    for (std::size_t r = 0; r < side / 2; ++r) {
      v[2 * r] = hn::InterleaveLower(d, before[r], before[r + side / 2]);
      v[2 * r + 1] = hn::InterleaveUpper(d, before[r], before[r + side / 2]);
    }
  }
  for (int j = 0; j < side; ++j) {
    if (j < columns) store(hn::BitCast(bytes, v[j]), bytes, to + j * to_stride);
  }
}

template <class T>
void transpose(std::byte* to, std::int64_t to_stride, const Panel& shared) {
  constexpr std::int64_t size = sizeof(T);
  constexpr std::int64_t side = 16 / size;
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

  // How far past the first of its rows a strip of squares reads.
  const std::int64_t reach =
      std::max<std::int64_t>(0, (side - 1) * stride) + ceil_div(from.length, side) * 16;
  while (r < from.rows) {
    const std::byte* const row = from.data + r * stride;
    if (r + side <= from.rows && from.end - row >= reach) {
      for (std::int64_t j = 0; j < from.length; j += side) {
        transpose_square<T>(to + j * to_stride + r * size, to_stride, row + j * size, stride,
                            from.length - j);
      }
      r += side;
    } else {
      for (std::int64_t j = 0; j < from.length; ++j) {
        std::memcpy(to + j * to_stride + r * size, row + j * size, size);
      }
      ++r;
    }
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
