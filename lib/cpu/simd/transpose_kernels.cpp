#include "cpu/simd/transpose_kernels.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/transpose_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/squares-inl.h"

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
  for (std::int64_t r = 0; r < rows; r += lanes) {
    prefetch_rows<1, Length * lanes * sizeof(T)>(from.data + r * from.row_stride, 0, from.ahead);
    auto v = load_interleaved<Length>(d, in + r * Length);
    unrolled<Length>([&](auto j)
                         FLIPFOLD_INLINED { store(v[j], d, to + j * to_stride + r * sizeof(T)); });
  }
  return rows;
}

/// The opposite: 2, 3 or 4 rows, to a dense output. Returns how many columns it took.
template <class T, int Rows>
std::int64_t interleave(std::byte* to, const Panel& from) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  auto* const out = reinterpret_cast<T*>(to);
  std::int64_t j = 0;
  for (; j + lanes <= from.length; j += lanes) {
    const auto row = [&](int r) HWY_ATTR {
      return load(d, from.data + r * from.row_stride + j * sizeof(T));
    };
    if constexpr (Rows == 2) hn::StoreInterleaved2(row(0), row(1), d, out + j * Rows);
    if constexpr (Rows == 3) hn::StoreInterleaved3(row(0), row(1), row(2), d, out + j * Rows);
    if constexpr (Rows == 4)
      hn::StoreInterleaved4(row(0), row(1), row(2), row(3), d, out + j * Rows);
  }
  return j;
}

/// Takes as many rows as a vector has lanes, 16 bytes of each. It stores the first `columns`
/// columns, which are no more than `Most`, and moves `to` past them.
template <int Most, class D>
HWY_INLINE void transpose_squares(D d, std::byte*& to, std::int64_t to_stride,
                                  const std::byte* from, std::int64_t stride,
                                  std::int64_t columns) {
  auto v = load_columns(d, from, stride);
  unrolled<Most>([&](auto j) FLIPFOLD_INLINED {
    if (j < columns) store(v[j], d, step_on(to, to_stride));
  });
}

/// Takes strips of that many rows, from row `r` on, while they can be loaded. Returns the next row.
template <class D>
HWY_NOINLINE std::int64_t transpose_strips(D d, std::byte* to, std::int64_t to_stride,
                                           const Panel& shared, std::int64_t r) {
  constexpr std::int64_t size = sizeof(hn::TFromD<D>);
  constexpr int side = 16 / size;
  constexpr std::int64_t rows = lanes_of<D>;
  const Panel from = shared;  // As in FoldLoops::columns.
  const std::int64_t stride = from.row_stride;
  const std::int64_t whole = from.length / side * 16;
  const std::int64_t rest = from.length % side;
  const std::int64_t end =
      r + from.limit.allowed_rows(from.data + r * stride, from.rows - r, stride, from.length * size,
                                  whole + (rest == 0 ? 0 : 16));
  for (; r + rows <= end; r += rows) {
    const std::byte* const row = from.data + r * stride;
    if (from.ahead != 0) prefetch_strip(row, rows, stride, from.length * size, from.ahead);
    std::byte* column = to + r * size;
#pragma GCC unroll 1
    for (const std::byte* square = row; square < row + whole; square += 16)
      transpose_squares<side>(d, column, to_stride, square, stride, side);
    if (rest > side / 2) {
      transpose_squares<side - 1>(d, column, to_stride, row + whole, stride, rest);
    } else if (rest > 0) {
      transpose_squares<side / 2>(d, column, to_stride, row + whole, stride, rest);
    }
  }
  return r;
}

template <class T>
void transpose(std::byte* to, std::int64_t to_stride, const Panel& shared) {
  constexpr std::int64_t size = sizeof(T);
  Panel from = shared;  // As in FoldLoops::columns.
  const std::int64_t stride = from.row_stride;
  std::int64_t r = 0;

  const auto addresses =
      reinterpret_cast<std::intptr_t>(from.data) | reinterpret_cast<std::intptr_t>(to) | to_stride;
  if (stride == from.length * size && addresses % size == 0) {
    if (from.length == 2) r = deinterleave<T, 2>(to, to_stride, from);
    if (from.length == 3) r = deinterleave<T, 3>(to, to_stride, from);
    if (from.length == 4) r = deinterleave<T, 4>(to, to_stride, from);
  }

  if (to_stride == from.rows * size && (addresses | stride) % size == 0) {
    const std::int64_t taken = from.rows == 2   ? interleave<T, 2>(to, from)
                               : from.rows == 3 ? interleave<T, 3>(to, from)
                               : from.rows == 4 ? interleave<T, 4>(to, from)
                                                : 0;
    if (taken == from.length) return;
    to += taken * to_stride;
    from.data += taken * size;
    from.length -= taken;
  }

  if (from.rows - r >= lanes_of<hn::ScalableTag<T>>)
    r = transpose_strips(hn::ScalableTag<T>(), to, to_stride, from, r);
  while (r < from.rows) {
    if (from.rows - r >= 16 / size) r = transpose_strips(hn::Full128<T>(), to, to_stride, from, r);
    for (std::int64_t j = 0; r < from.rows && j < from.length; ++j)
      std::memcpy(to + j * to_stride + r * size, from.data + r * stride + j * size, size);
    ++r;
  }
}

/// Transposes elements of 3 or 6 bytes, such as RGB pixels. Each is widened to a `T` when it is
/// loaded, and narrowed again when it is stored, so a block of a vector holds 12 bytes of them.
template <class T>
struct OddSize {
  static constexpr std::int64_t size = 3 * sizeof(T) / 4;
  static constexpr int side = 16 / sizeof(T);

  /// For a block whose 12 bytes start at `skipped`.
  static constexpr std::array<std::uint8_t, 16> widening(int skipped) {
    std::array<std::uint8_t, 16> table{};
    for (int i = 0; i < 12; ++i) table[i / size * sizeof(T) + i % size] = skipped + i;
    return table;
  }
  static constexpr std::array<std::uint8_t, 16> narrowing() {
    std::array<std::uint8_t, 16> table{};
    for (int i = 0; i < 12; ++i) table[i] = i / size * sizeof(T) + i % size;
    return table;
  }
  alignas(16) static constexpr std::array tables{widening(0), widening(4), narrowing()};
  /// The 4-byte words that are in use, first. It serves a vector of any size, modulo its lanes.
  static constexpr std::array<std::uint32_t, 16> used_words{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};

  /// As many rows as a vector has lanes. No byte outside them is read or written.
  template <class Bytes>
  static HWY_INLINE void strip(Bytes bytes, std::byte* to, std::int64_t to_stride,
                               const Panel& from) {
    const hn::Repartition<T, Bytes> d;
    const hn::Repartition<std::uint32_t, Bytes> words;
    const hn::Half<Bytes> half;
    const hn::Half<decltype(half)> quarter;
    const auto packing = hn::IndicesFromVec(
        words, hn::And(hn::LoadU(words, used_words.data()), hn::Set(words, hn::Lanes(words) - 1)));
    const auto narrow = hn::LoadDup128(bytes, tables[2].data());
    const auto square = [&](std::int64_t j, int skipped) FLIPFOLD_INLINED {
      const auto widen = hn::LoadDup128(bytes, tables[skipped / 4].data());
      const std::byte* row = from.data + j * size - skipped;
      auto v = transposed_squares(
          d, generated<side>([&](int) FLIPFOLD_INLINED {
            const Pieces<16> rows{step_on(row, from.row_stride), side * from.row_stride};
            return hn::BitCast(d, hn::TableLookupBytes(load(bytes, rows), widen));
          }));
      unrolled<side>([&](auto c) FLIPFOLD_INLINED {
        const auto blocks = hn::TableLookupBytes(hn::BitCast(bytes, v[c]), narrow);
        const auto packed =
            hn::BitCast(bytes, hn::TableLookupLanes(hn::BitCast(words, blocks), packing));
        std::byte* const column = to + (j + c) * to_stride;
        store(hn::LowerHalf(half, packed), half, column);
        store(hn::LowerHalf(quarter, hn::UpperHalf(half, packed)), quarter,
              column + lanes_of<Bytes> / 2);
      });
    };
    // A load has 4 bytes too many. They come after the first square, and before each of the others.
    square(0, 0);
    for (std::int64_t j = side; j < from.length; j += side)
      square(std::min(j, from.length - side), 4);
  }

  /// False if the panel has too few rows. The last strip may overlap the one before it.
  template <class Bytes>
  static HWY_INLINE bool strips(Bytes bytes, std::byte* to, std::int64_t to_stride,
                                const Panel& from) {
    constexpr std::int64_t rows = lanes_of<Bytes> / sizeof(T);
    if (from.rows < rows) return false;
    for (std::int64_t next = 0; next < from.rows; next += rows) {
      const std::int64_t r = std::min(next, from.rows - rows);
      strip(bytes, to + r * size, to_stride, from.some_rows(r, rows));
    }
    return true;
  }

  static void transpose(std::byte* to, std::int64_t to_stride, const Panel& from) {
    if (from.length * size >= 16 && (strips(hn::ScalableTag<std::uint8_t>(), to, to_stride, from) ||
                                     strips(hn::Full128<std::uint8_t>(), to, to_stride, from)))
      return;
    for (std::int64_t j = 0; j < from.length; ++j) {
      for (std::int64_t r = 0; r < from.rows; ++r)
        std::memcpy(to + j * to_stride + r * size, from.data + r * from.row_stride + j * size,
                    size);
    }
  }
};

Transpose find_transpose_here(std::int64_t size) {
  switch (size) {
    case 1: return transpose<std::uint8_t>;
    case 2: return transpose<std::uint16_t>;
    case 3: return OddSize<std::uint32_t>::transpose;
    case 4: return transpose<std::uint32_t>;
    case 6: return OddSize<std::uint64_t>::transpose;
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
