#include "cpu/invariant/ordered_reader.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/reduce/prefetch_distance.hpp"
#include "cpu/simd/transpose_kernels.hpp"

namespace flipfold::detail::cpu {
namespace {

/// A copy stays in the second-level cache, and takes at least a line from each row of columns.
constexpr std::int64_t most_copied_bytes = std::int64_t{512} << 10;

int inputs_of(const Recipe& recipe) {
  return 1 + (recipe.selection.masked ? 1 : 0) + (recipe.selection.weighted ? 1 : 0);
}

bool has_dense_axis(const ReducePlan& plan) {
  const Recipe& recipe = plan.recipe;
  const ReduceAxis& axis = plan.reduced.back();
  return axis.source == size_of(recipe.input) && (!recipe.selection.masked || axis.mask == 1) &&
         (!recipe.selection.weighted || axis.second == axis.source);
}

/// The room for each input's copy. Dense rows are copied only to make columns of them.
std::int64_t copy_bytes(const ReducePlan& plan) {
  const bool is_dense = plan.reduced.size() == 1 && has_dense_axis(plan);
  return is_dense ? scratch_tile_bytes : most_copied_bytes;
}

template <std::size_t Size>
void copy_elements(std::byte* to, std::int64_t pitch, const Panel& from, std::int64_t stride) {
  const auto [data, rows, length] = std::tuple(from.data, from.rows, from.length);
  for (std::int64_t r = 0; r < rows; ++r) {
    const std::byte* const row = data + r * from.row_stride;
    for (std::int64_t j = 0; j < length; ++j)
      std::memcpy(to + r * pitch + j * Size, row + j * stride, Size);
  }
}

/// Makes dense rows, `pitch` bytes apart, of a panel whose elements are `stride` bytes apart.
void copy_panel(std::byte* to, std::int64_t pitch, const Panel& from, std::int64_t stride,
                int size) {
  if (stride == size && from.length * size >= 16) {
    for (std::int64_t r = 0; r < from.rows; ++r)
      std::memcpy(to + r * pitch, from.data + r * from.row_stride, from.length * size);
  } else if (from.row_stride == size && from.rows >= 4 && from.length >= 4) {
    const Panel across{.data = from.data,
                       .limit = from.limit,
                       .rows = from.length,
                       .length = from.rows,
                       .row_stride = stride,
                       .ahead = from.ahead};
    find_transpose(size)(to, pitch, across);
  } else {
    (size == 1   ? copy_elements<1>
     : size == 2 ? copy_elements<2>
     : size == 4 ? copy_elements<4>
                 : copy_elements<8>)(to, pitch, from, stride);
  }
}

}  // namespace

std::int64_t OrderedReader::scratch_bytes(const ReducePlan& plan) {
  return TermReader::scratch_bytes(plan.recipe) +
         inputs_of(plan.recipe) * Arena::piece_bytes(copy_bytes(plan) / 8);
}

OrderedReader::OrderedReader(const ReducePlan& plan, const Reading& reading, const Arrays& arrays,
                             Arena& arena)
    : axes_(plan.reduced),
      reader_(plan, reading, arrays, arena),
      tile_elements_(scratch_tile_bytes / std::max(reader_.source().size(), reader_.term_size())),
      is_staged_(reading.converts || reading.stages),
      has_dense_axis_(has_dense_axis(plan)),
      ahead_(prefetch_distance_along_rows(plan, reading)),
      copy_bytes_(copy_bytes(plan)),
      copies_(arena.take(copy_bytes_ / 8, inputs_of(plan.recipe))) {}

bool OrderedReader::is_dense(const TermRange& range) const {
  const std::int64_t extent = axes_.back().extent;
  return has_dense_axis_ && (axes_.size() == 1 || range.first % extent + range.count <= extent);
}

bool OrderedReader::is_contiguous(const TermRange& range) const {
  return is_dense(range) &&
         (range.across.extent == 1 || range.across.source == range.count * axes_.back().source);
}

TermRange OrderedReader::cut(const TermRange& range, std::int64_t rows, std::int64_t length) const {
  return {range.start, scaled(axes_.back(), rows, length), range.first, length};
}

std::int64_t OrderedReader::most_rows(const TermRange& range) const {
  if (is_staged_) return tile_elements_ / range.count;
  if (is_dense(range)) return range.across.extent;
  return tile_elements_ * (copy_bytes_ / scratch_tile_bytes) / range.count;
}

void OrderedReader::for_each_run(const TermRange& range, const auto& visit) const {
  const ReduceAxis& inner = axes_.back();
  if (axes_.size() == 1) return visit(advanced(range.start, inner, range.first), 0, range.count);
  Odometer at(axes_, range.first);
  for (std::int64_t done = 0, count = 0; done < range.count; done += count, at.next_row()) {
    count = std::min(inner.extent - at.index(axes_.size() - 1), range.count - done);
    visit(advanced(range.start, at.offsets(), 1), done, count);
  }
}

const Panel& OrderedReader::rows(const TermRange& range) { return read(range, false); }

const Panel& OrderedReader::columns(const TermRange& range) { return read(range, true); }

const Panel& OrderedReader::read(const TermRange& range, bool as_columns) {
  const std::int64_t outputs = range.across.extent;
  const bool is_in_place = !as_columns && is_dense(range);
  std::byte* copy = copies_;
  reader_.for_each_operand([&](OperandReader& operand, std::uint64_t /*stand_in*/) {
    const int size = operand.size();
    const std::int64_t across = operand.stride(range.across);
    const std::int64_t along = operand.stride(axes_.back());
    const std::int64_t ahead =
        size == reader_.source().size() ? ahead_ : ahead_ / reader_.source().size();
    for_each_run(range, [&](const ReduceAxis& at, std::int64_t done, std::int64_t count) {
      if (as_columns) {
        operand.point_at(operand.stride(at), count, along, outputs, ahead);
        copy_panel(copy + done * outputs * size, outputs * size, operand.panel(), across, size);
        return;
      }
      operand.point_at(operand.stride(at), outputs, across, count, ahead);
      if (!is_in_place)
        copy_panel(copy + done * size, range.count * size, operand.panel(), along, size);
    });
    if (is_in_place) return;
    operand.move_to(copy, as_columns ? range.count : outputs, as_columns ? outputs : range.count);
    copy += Arena::piece_bytes(copy_bytes_ / 8);
  });
  return reader_.terms();
}

}  // namespace flipfold::detail::cpu
