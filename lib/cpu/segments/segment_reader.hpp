// How the CPU reads segments. It sees a plan as [blocks][segmented axis][lanes], where the lanes
// are the innermost kept axis, if that is inside the segmented one, and the blocks are all the
// others.
#pragma once

#include <cstdint>

#include "cpu/reduce/term_reader.hpp"
#include "cpu/segments/offsets.hpp"
#include "cpu/simd/segment_kernels.hpp"

namespace flipfold::detail::cpu {

struct SegmentLayout {
  SegmentLayout(const ReducePlan& plan, const Reading& reading);

  ReduceAxes blocks;
  ReduceAxis along;
  ReduceAxis lanes = unit_axis<ReduceAxis>;
  std::int64_t width;  ///< The most outputs at once: lanes of one segment, or all those of several.
  std::int64_t tile_elements;  ///< What a scratch tile holds.
  /// The most elements in a panel of one segment.
  std::int64_t panel_elements;
  /// The most segments in a batch, or 0 if their outputs are not consecutive or their lanes are
  /// many.
  std::int64_t batch;
};

/// Some consecutive segments.
struct Batch {
  const std::int64_t* offsets;
  const std::int64_t* lengths;
  std::int64_t count;
};

/// Each call makes one panel, from the place `at` in the blocks and the lanes.
class SegmentReader {
 public:
  SegmentReader(const ReducePlan& plan, const SegmentLayout& layout, const Reading& reading,
                const Arrays& arrays, Arena& arena);

  /// Some terms of one segment, which starts at `start`: as one row, or as a column for each lane.
  const Panel& read_part(const ReduceAxis& at, std::int64_t lanes, std::int64_t start,
                         std::int64_t first, std::int64_t count);

  /// A row for each segment, where there are no lanes and all have this length. With `as_columns`,
  /// these two transpose the rows.
  const Panel& read_even(const ReduceAxis& at, const Batch& batch, std::int64_t length,
                         bool as_columns);
  /// A row for each lane of each segment, padded to `length`, which is a power of two. A longer
  /// segment is all padding.
  const Panel& read_padded(const ReduceAxis& at, const Batch& batch, std::int64_t length,
                           bool as_columns);

  /// Whether `read_even` leaves the rows where they lie.
  bool reads_in_place() const { return in_place_; }

 private:
  void pad_by_elements(OperandReader& operand, std::byte* to, std::int64_t pitch,
                       const Batch& batch, std::uint64_t stand_in) const;
  const Panel& terms(std::int64_t position, bool as_columns);

  const SegmentLayout& layout_;
  TermReader reader_;
  std::int64_t ahead_;  ///< In elements.
  bool in_place_;
};

}  // namespace flipfold::detail::cpu
