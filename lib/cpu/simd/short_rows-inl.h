// The loops over rows that are too short to pay for a fold of a vector's lanes each. They take as
// many rows at once as a vector has lanes, and keep them in registers.
#if defined(FLIPFOLD_CPU_SHORT_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_SHORT_ROWS_INL_H
#undef FLIPFOLD_CPU_SHORT_ROWS_INL_H
#else
#define FLIPFOLD_CPU_SHORT_ROWS_INL_H
#endif

#include "cpu/runtime/prefetch.hpp"
#include "cpu/simd/operator-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// Calls `visit(r, ahead)` for the strips of `Rows` rows that start at each `r`. Of each row's
/// `valid` bytes, `loaded` are read. The last strip may overlap the one before it. Returns how many
/// rows were taken: all but those that are too few, or too near the panel's limit.
///
/// A visit prefetches `Rows * loaded` bytes as it goes, `ahead` of its first row. A whole strip at
/// once would stall it, but that is what rows with gaps get.
template <std::int64_t Rows>
HWY_INLINE std::int64_t for_each_strip(const Panel& panel, std::int64_t valid, std::int64_t loaded,
                                       const auto& visit) {
  const std::int64_t stride = panel.row_stride;
  const std::int64_t count =
      panel.limit.allowed_rows(panel.data, panel.rows, stride, valid, loaded);
  if (count < Rows) return 0;
  const std::int64_t ahead = stride <= loaded ? panel.ahead : 0;
  for (std::int64_t next = 0; next < count; next += Rows) {
    const std::int64_t r = std::min(next, count - Rows);
    if (ahead != panel.ahead)
      prefetch_strip(panel.data + r * stride, Rows, stride, valid, panel.ahead);
    visit(r, ahead);
  }
  return count;
}

template <class Reader, class Operator>
struct ShortRowLoops {
  using Steps = FoldSteps<Reader, Operator>;
  using D = typename Steps::D;
  static constexpr std::int64_t lanes = Steps::lanes;
  static constexpr std::int64_t in_size = Steps::in_size;
  /// A vector holds this many terms from each of some rows. Fewer would take more loads, and more
  /// would take more registers and shuffles.
  static constexpr std::int64_t piece = std::clamp<std::int64_t>(
      16 / sizeof(typename Steps::Lane), std::min<std::int64_t>(8, lanes), lanes);
  /// Longer rows are faster a whole vector at a time.
  static constexpr std::int64_t max_length = !has_vectors ? 0 : std::min(6 * piece, 5 * lanes / 2);

  /// As `Fold::rows`, for rows of up to `max_length`. Returns how many rows it took.
  static HWY_NOINLINE std::int64_t rows(std::byte* totals, const Panel& shared,
                                        const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in FoldLoops::columns.
    const Panel panel = shared;
    const std::int64_t stride = panel.row_stride;
    const std::int64_t last = (panel.length - 1) & -piece;
    const hn::RebindToSigned<D> di;
    const auto in_last_piece =
        hn::RebindMask(D(), hn::Lt(hn::And(hn::Iota(di, 0), broadcast(di, piece - 1)),
                                   broadcast(di, panel.length - last)));
    const auto read_next = [&](const std::byte*& from) FLIPFOLD_INLINED {
      return Operator::lift(
          D(), Reader::read(D(), Pieces<piece>{step_on(from, stride), piece * stride}, code));
    };
    return for_each_strip<lanes>(
        panel, panel.length * in_size, (last + piece) * in_size,
        [&](std::int64_t r, std::int64_t ahead) FLIPFOLD_INLINED {
          const std::byte* const row = panel.data + r * stride;
          const std::byte* from = row + last * in_size;
          prefetch_rows<1, lanes * piece * in_size>(row, 0, ahead);
          auto running = generated<piece>(
              [&](int) FLIPFOLD_INLINED { return Steps::only(in_last_piece, read_next(from)); });
#pragma GCC unroll 1
          for (std::int64_t j = 0; j < last; j += piece) {
            prefetch_rows<1, lanes * piece * in_size>(row + (j + piece) * lanes * in_size, 0,
                                                      ahead);
            from = row + j * in_size;
            unrolled<piece>([&](auto k) FLIPFOLD_INLINED {
              running[k] = Steps::combine(running[k], read_next(from));
            });
          }
          store(fold_lanes_together<Operator, piece, 1>(D(), running.data())[0], D(),
                totals + r * Steps::state_size);
        });
  }

  /// The same for one row, as a strip of copies of it.
  static HWY_INLINE void one_row(std::byte* total, const Panel& row, const KeyCode& code) {
    PartialVector<(max_length + piece) * in_size> copy;
    const std::byte* const data = copy.at(row.data, row.length * in_size, row.limit);
    HWY_ALIGN std::array<std::byte, lanes * Steps::state_size> totals;
    rows(totals.data(), {data, data + (max_length + piece) * in_size, lanes, row.length, 0}, code);
    std::memcpy(total, totals.data(), Steps::state_size);
  }

  /// Deinterleaves a full vector of terms at a time, and folds them in the order of `columns`.
  template <int Length>
  static HWY_INLINE void fold_tiny_rows(std::byte* totals, const Panel& panel,
                                        const KeyCode& code) {
    const hn::ScalableTag<hwy::UnsignedFromSize<in_size>> raw;
    constexpr std::int64_t rows = lanes_of<decltype(raw)>;
    constexpr std::int64_t bytes = rows * in_size;
    for (std::int64_t r = 0; r < panel.rows; r += rows) {
      const std::byte* from = panel.data + r * Length * in_size;
      prefetch_rows<1, Length * bytes>(from, 0, panel.ahead);
      PartialVector<Length * bytes> partial;
      if (HWY_UNLIKELY(r + rows > panel.rows))
        from = partial.at(from, (panel.rows - r) * Length * in_size, panel.limit);
      auto terms =
          load_interleaved<Length>(raw, reinterpret_cast<const hn::TFromD<decltype(raw)>*>(from));
      HWY_ALIGN std::array<std::byte, Length * bytes> columns;
      unrolled<Length>([&](auto c)
                           FLIPFOLD_INLINED { store(terms[c], raw, columns.data() + c * bytes); });
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < rows; j += lanes) {
        if (j > 0 && r + j >= panel.rows) break;
        store(Steps::template read<Length>(columns.data() + j * in_size, bytes, code)[0], D(),
              totals + (r + j) * Steps::state_size);
      }
    }
  }

  static void tiny_rows(std::byte* totals, const Panel& shared, const KeyCode& shared_code) {
    const KeyCode code = shared_code;  // As in FoldLoops::columns.
    const Panel panel = shared;
    if constexpr (max_length > 0) {
      if (panel.length == 2) fold_tiny_rows<2>(totals, panel, code);
      if (panel.length == 3) fold_tiny_rows<3>(totals, panel, code);
      if (panel.length == 4) fold_tiny_rows<4>(totals, panel, code);
    }
  }
};

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
