#include "cpu/simd/select_kernels.hpp"

#include <limits>

#include "cpu/runtime/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/select_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {
namespace {

/// Calls `visit(row, done)` for each row, or once if they follow each other. `done` counts terms.
template <class Bits>
HWY_INLINE void for_each_run(const Panel& panel, const auto& visit) {
  const Panel rows =
      panel.rows > 1 && panel.is_dense(sizeof(Bits)) ? panel.widened(panel.rows) : panel;
  for (std::int64_t r = 0; r < rows.rows; ++r) visit(rows.some_rows(r, 1), r * rows.length);
}

/// The compiler vectorises the inner loops.
template <class Bits>
void mark(std::byte* to, const Panel& panel, std::uint64_t infinity) {
  constexpr std::int64_t piece = 256;
  const auto most = static_cast<Bits>(infinity);
  const auto is_number = [most](Bits x) { return (x & std::numeric_limits<Bits>::max()) <= most; };
  for_each_run<Bits>(panel, [&](const Panel& row, std::int64_t done) HWY_ATTR {
    auto* HWY_RESTRICT const marks = reinterpret_cast<std::uint8_t*>(to + done);
    const auto* const x = reinterpret_cast<const Bits*>(row.data);
    const auto* const mask = reinterpret_cast<const std::uint8_t*>(row.side.data);
    for (std::int64_t first = 0; first < row.length; first += piece) {
      const std::int64_t last = std::min(first + piece, row.length);
      if (row.ahead != 0)
        prefetch(row.data, row.ahead + first * sizeof(Bits), row.ahead + last * sizeof(Bits));
      if (row.side.size == 0) {
        for (std::int64_t j = first; j < last; ++j) marks[j] = is_number(x[j]);
      } else {
        if (row.side.ahead != 0)
          prefetch(row.side.data, row.side.ahead + first, row.side.ahead + last);
        for (std::int64_t j = first; j < last; ++j) marks[j] = is_number(x[j]) & (mask[j] != 0);
      }
    }
  });
}

template <class D>
HWY_INLINE hn::Mask<D> is_false(D d, const std::byte* bytes) {
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return hn::Eq(load(d, bytes), hn::Zero(d));
  } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
    const auto words = load_as<std::uint8_t>(hn::Rebind<std::int32_t, D>(), bytes);
    return hn::Eq(hn::PromoteTo(d, words), hn::Zero(d));
  } else {
    return hn::Eq(load_as<std::uint8_t>(d, bytes), hn::Zero(d));
  }
}

template <class Bits>
void fill_in(std::byte* to, const Panel& panel, std::uint64_t infinity, std::uint64_t stand_in) {
  const hn::ScalableTag<Bits> d;
  constexpr std::int64_t lanes = lanes_of<decltype(d)>;
  constexpr std::int64_t size = sizeof(Bits);
  const auto magnitude = hn::Set(d, std::numeric_limits<Bits>::max());
  const auto most = broadcast(d, infinity);
  const auto quiet_nan = broadcast(d, infinity | infinity >> 1);
  const auto other = broadcast(d, stand_in);
  const auto filled_in = [&](const std::byte* terms, const std::byte* mask) FLIPFOLD_INLINED {
    const auto x = load(d, terms);
    return hn::IfThenElse(is_false(d, mask), other,
                          hn::IfThenElse(hn::Gt(hn::And(x, magnitude), most), quiet_nan, x));
  };
  for_each_run<Bits>(panel, [&](const Panel row, std::int64_t done) FLIPFOLD_INLINED {
    std::int64_t j = 0;
    for (; j + lanes <= row.length; j += lanes) {
      prefetch_rows<1, 1>(row.data + j * size, 0, row.ahead);
      prefetch_rows<1, 1>(row.side.data + j, 0, row.side.ahead);
      store(filled_in(row.data + j * size, row.side.data + j), d, to + (done + j) * size);
    }
    if (j == row.length) return;
    PartialVector<lanes * size> terms;
    PartialVector<lanes> mask;
    store(filled_in(terms.at(row.data + j * size, (row.length - j) * size, row.limit),
                    mask.at(row.side.data + j, row.length - j, row.side.limit)),
          d, to + (done + j) * size);
  });
}

/// Repeats each of some adjacent elements `length` times, as a pixel's mask is for its channels. A
/// shuffle makes as many rows as fit a block. Returns how many rows it has done.
template <class Bits>
std::int64_t repeat_each(std::byte* to, const Panel& panel) {
  constexpr std::int64_t size = sizeof(Bits);
  constexpr std::int64_t block = 16;
  const std::int64_t row_bytes = panel.length * size;
  if (!has_vectors || panel.row_stride != size || 2 * row_bytes > block) return 0;
  const hn::FixedTag<std::uint8_t, block> d;
  HWY_ALIGN std::array<std::uint8_t, block> sources{};
  for (std::int64_t i = 0; i < block; ++i) sources[i] = i / row_bytes * size + i % size;
  const auto shuffle = hn::Load(d, sources.data());
  const std::int64_t rows = block / row_bytes;
  std::int64_t r = 0;
  for (; (panel.rows - r) * size >= block; r += rows)
    store(hn::TableLookupBytes(load(d, panel.data + r * size), shuffle), d, to + r * row_bytes);
  return r;
}

template <class Bits>
void densify(std::byte* to, const Panel& shared, std::int64_t stride) {
  const Panel panel = shared;
  const hn::CappedTag<Bits, 32 / sizeof(Bits)> d;
  const std::int64_t done = stride == 0 ? repeat_each<Bits>(to, panel) : 0;
  to += done * panel.length * sizeof(Bits);
  for (std::int64_t r = done; r < panel.rows; ++r, to += panel.length * sizeof(Bits)) {
    const std::byte* const row = panel.data + r * panel.row_stride;
    if (stride == 0) {
      const auto repeated = hn::Set(d, *reinterpret_cast<const Bits*>(row));
#pragma GCC unroll 1
      for (std::int64_t j = 0; j < panel.length; j += lanes_of<decltype(d)>)
        store(repeated, d, to + j * sizeof(Bits));
    } else {
      for (std::int64_t j = 0; j < panel.length; ++j)
        std::memcpy(to + j * sizeof(Bits), row + j * stride, sizeof(Bits));
    }
  }
}

template <class Bits>
constexpr SelectKernels kernels{mark<Bits>, fill_in<Bits>, densify<Bits>};

const SelectKernels* select_kernels_here(int size) {
  switch (size) {
    case 1: return &kernels<std::int8_t>;
    case 2: return &kernels<std::int16_t>;
    case 4: return &kernels<std::int32_t>;
    default: return &kernels<std::int64_t>;
  }
}

}  // namespace
}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::detail::cpu {

HWY_EXPORT(select_kernels_here);

const SelectKernels& select_kernels(int size) {
  return *HWY_DYNAMIC_DISPATCH(select_kernels_here)(size);
}

}  // namespace flipfold::detail::cpu
#endif
