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
      prefetch_rows<1, Length * lanes * sizeof(T)>(from.data + r * from.row_stride, 0, from.ahead);
      const auto v = load_interleaved<Length>(d, in + r * Length);
      for (int j = 0; j < Length; ++j) store(v[j], d, to + j * to_stride + r * sizeof(T));
    }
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

/// An address that the compiler cannot see through. It would otherwise work out each of a square's
/// beforehand, and have no registers to keep them in.
template <class Byte>
HWY_INLINE Byte* stepped(Byte* at, std::int64_t stride) {
  std::intptr_t next = reinterpret_cast<std::intptr_t>(at) + stride;
  asm volatile("" : "+r"(next));
  return reinterpret_cast<Byte*>(next);  // NOLINT(performance-no-int-to-ptr)
}

/// Transposes squares of 16-byte rows, each in a block of the vectors. It interleaves the upper
/// half of the rows with the lower, log2(Side) times over.
template <class D, std::size_t Side>
HWY_INLINE void transpose_blocks(D d, std::array<hn::Vec<D>, Side>& v) {
#pragma GCC unroll 4
  for (std::size_t round = 1; round < Side; round *= 2) {
    const auto before = v;
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Side / 2; ++r) {
      v[2 * r] = hn::InterleaveLower(d, before[r], before[r + Side / 2]);
      v[2 * r + 1] = hn::InterleaveUpper(d, before[r], before[r + Side / 2]);
    }
  }
}

/// Takes as many squares as a vector has blocks, one below the other. The first `columns` columns
/// are stored, which are no more than `Most`.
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
  transpose_blocks(d, v);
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

  r = transpose_strips<T>(hn::ScalableTag<std::uint8_t>(), to, to_stride, from, r);
  while (r < from.rows) {
    r = transpose_strips<T>(hn::Full128<std::uint8_t>(), to, to_stride, from, r);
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
    const auto square = [&](std::int64_t j, int skipped) HWY_ATTR {
      const auto widen = hn::LoadDup128(bytes, tables[skipped / 4].data());
      auto v = filled<side>(hn::Zero(d));
      const std::byte* row = from.data + j * size - skipped;
#pragma GCC unroll 4
      for (int r = 0; r < side; ++r, row = stepped(row, from.row_stride)) {
        const auto loaded = load_blocks(bytes, row, side * from.row_stride);
        v[r] = hn::BitCast(d, hn::TableLookupBytes(loaded, widen));
      }
      transpose_blocks(d, v);
#pragma GCC unroll 4
      for (int c = 0; c < side; ++c) {
        const auto blocks = hn::TableLookupBytes(hn::BitCast(bytes, v[c]), narrow);
        const auto packed =
            hn::BitCast(bytes, hn::TableLookupLanes(hn::BitCast(words, blocks), packing));
        std::byte* const column = to + (j + c) * to_stride;
        store(hn::LowerHalf(half, packed), half, column);
        store(hn::LowerHalf(quarter, hn::UpperHalf(half, packed)), quarter,
              column + lanes_of<Bytes> / 2);
      }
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
