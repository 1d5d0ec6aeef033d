// Panels of a reduction's terms in their logical order, however they lie in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/reduce/term_reader.hpp"

namespace flipfold::detail::cpu {

/// The terms from `first` on, in row-major order, of each of some outputs.
struct TermRange {
  ReduceAxis start;   ///< Where term 0 of the first output is.
  ReduceAxis across;  ///< From one output to the next. Its extent is how many there are.
  std::int64_t first;
  std::int64_t count;

  TermRange some_outputs(std::int64_t from, std::int64_t outputs) const {
    return {advanced(start, across, from), scaled(across, outputs, 1), first, count};
  }
  TermRange some_terms(std::int64_t from, std::int64_t terms) const {
    return {start, across, first + from, terms};
  }
};

class OrderedReader {
 public:
  static std::int64_t scratch_bytes(const ReducePlan& plan);

  OrderedReader(const ReducePlan& plan, const Reading& reading, const Arrays& arrays, Arena& arena);

  /// Whether each output's terms lie side by side, in every input.
  bool is_dense(const TermRange& range) const;
  /// Whether they do, and each output's follow those of the one before.
  bool is_contiguous(const TermRange& range) const;
  /// The same terms of one output, which are dense, as `rows` outputs of `length` each.
  TermRange cut(const TermRange& range, std::int64_t rows, std::int64_t length) const;

  /// The most outputs of this range that one panel can have.
  std::int64_t most_rows(const TermRange& range) const;
  std::int64_t most_columns(const TermRange& range) const { return tile_elements_ / range.count; }

  /// A panel with a row for each output, or a column. It is valid until the next call. Whole
  /// vectors can be read in each row of columns.
  const Panel& rows(const TermRange& range);
  const Panel& columns(const TermRange& range);

 private:
  /// Calls `visit(offsets, done, count)` for each stretch along the innermost axis.
  void for_each_run(const TermRange& range, const auto& visit) const;
  const Panel& read(const TermRange& range, bool as_columns);

  const ReduceAxes& axes_;
  TermReader reader_;
  std::int64_t tile_elements_;  ///< What a staged panel can have.
  bool is_staged_;
  bool has_dense_axis_;  ///< In every input.
  std::int64_t ahead_;
  std::int64_t copy_bytes_;
  std::byte* copies_;
};

}  // namespace flipfold::detail::cpu
