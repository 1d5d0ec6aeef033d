#include "core/reverse_plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/text.hpp"

namespace flipfold::detail {
namespace {

/// An unshuffled cell above this size is a run of its own: a vector holds at most one.
constexpr std::int64_t max_mirrored_cell = 16;

/// Elements on both sides, before the planner has looked for cells.
struct Region {
  std::int64_t source_offset = 0;
  std::int64_t destination_offset = 0;
  MoveAxes axes;

  void flip_input(int d) {
    source_offset += (axes[d].extent - 1) * axes[d].source;
    axes[d].source = -axes[d].source;
  }

  void narrow(int d, std::int64_t start, std::int64_t stop) {
    source_offset += start * axes[d].source;
    destination_offset += start * axes[d].destination;
    axes[d].extent = stop - start;
  }

  /// Orders the axes as the output lies in memory, so that writes always go forwards.
  void normalise() {
    for (int d = 0; d < axes.size(); ++d) {
      if (axes[d].destination >= 0) continue;
      flip_input(d);
      destination_offset += (axes[d].extent - 1) * axes[d].destination;
      axes[d].destination = -axes[d].destination;
    }
    sort_axes(axes, [](const MoveAxis& axis) { return axis.destination; });
    merge_axes(axes);
  }
};

/// Whether the axes from `first` on cover one gapless block of the input, in any order.
bool dense_on_input(const MoveAxes& axes, int first, std::int64_t cell) {
  MoveAxes block;
  for (int d = first; d < axes.size(); ++d) block.push_back(axes[d]);
  sort_axes(block, [](const MoveAxis& axis) { return -std::abs(axis.source); });
  for (const MoveAxis& axis : block) {
    if (std::abs(axis.source) != cell) return false;
    cell *= axis.extent;
  }
  return true;
}

/// The first of the innermost axes that fit in one shuffled cell, or `axes.size()` if none does.
int first_shuffled_axis(const MoveAxes& axes, std::int64_t cell) {
  int first = axes.size();
  std::int64_t bytes = cell;
  for (int d = axes.size() - 1; d >= 0 && axes[d].destination == bytes; --d) {
    bytes *= axes[d].extent;
    if (bytes > max_shuffled_cell) break;
    if (dense_on_input(axes, d, cell)) first = d;
  }
  return first;
}

/// Makes the axes from `first` on part of the cell.
void shuffle_within_cell(Move& move, int first) {
  MoveAxes inner;
  std::int64_t lowest = 0;
  for (int d = first; d < move.axes.size(); ++d) {
    inner.push_back(move.axes[d]);
    lowest += std::min<std::int64_t>(0, (move.axes[d].extent - 1) * move.axes[d].source);
  }
  inner.push_back({move.cell, 1, 1});
  move.axes.truncate(first);
  move.source_offset += lowest;
  move.cell = volume(inner);
  move.shuffled = true;
  Odometer byte(inner, 0);
  for (std::int64_t i = 0; i < move.cell; ++i, byte.advance()) {
    move.order[static_cast<std::size_t>(i)] = static_cast<std::uint8_t>(byte->source - lowest);
  }
}

/// Takes the innermost bytes that stay in order off `axes`, and returns how many they are.
std::int64_t take_cell(MoveAxes& axes, std::int64_t element) {
  if (axes.empty() || axes.back().source != element || axes.back().destination != element)
    return element;
  const std::int64_t cell = axes.back().extent * element;
  axes.pop_back();
  return cell;
}

/// If the input is nearer to dense along another axis than along the row, puts it next to the row.
bool pair_for_transpose(MoveAxes& axes) {
  MoveAxis* const nearest = std::min_element(
      axes.begin(), axes.end(),
      [&](const MoveAxis& a, const MoveAxis& b) { return distance(a) < distance(b); });
  if (distance(*nearest) >= std::abs(axes.back().source)) return false;
  std::rotate(nearest, nearest + 1, axes.end() - 1);
  return true;
}

MoveKind classify(Move& move) {
  if (!move.shuffled && (move.axes.empty() || move.cell > max_mirrored_cell)) {
    move.axes.push_back({move.cell, 1, 1});
    move.cell = 1;
    return MoveKind::runs;
  }
  if (move.axes.empty()) move.axes.push_back({1, move.cell, move.cell});
  if (move.row().destination == move.cell && std::abs(move.row().source) == move.cell) {
    return move.shuffled ? MoveKind::short_rows : MoveKind::rows;
  }
  return pair_for_transpose(move.axes) ? MoveKind::transposed : MoveKind::general;
}

void add_move(ReversePlan& plan, MoveMode mode, Region region, std::int64_t element) {
  if (volume(region.axes) == 0) return;
  region.normalise();
  Move& move = plan.moves.grow();
  move.mode = mode;
  move.source_offset = region.source_offset;
  move.destination_offset = region.destination_offset;
  move.axes = region.axes;
  move.cell = take_cell(move.axes, element);
  move.shuffled = false;
  move.order = {};
  const int first = first_shuffled_axis(move.axes, move.cell);
  if (first < move.axes.size()) shuffle_within_cell(move, first);
  move.kind = classify(move);
}

/// Swaps the two halves of the outermost flipped axis. An odd extent leaves a centre slice, which
/// is the same problem with one axis fewer. Flips that fit in a cell need no halves.
void add_in_place_moves(ReversePlan& plan, Region region, std::int64_t element) {
  if (volume(region.axes) == 0) return;
  while (true) {
    region.normalise();
    const auto* flipped = std::find_if(region.axes.begin(), region.axes.end(),
                                       [](const MoveAxis& axis) { return axis.source < 0; });
    if (flipped == region.axes.end()) return;
    const auto d = static_cast<int>(flipped - region.axes.begin());

    MoveAxes outside_cell = region.axes;
    const std::int64_t cell = take_cell(outside_cell, element);
    if (first_shuffled_axis(outside_cell, cell) <= d) {
      add_move(plan, MoveMode::rewrite, region, element);
      return;
    }

    const std::int64_t extent = flipped->extent;
    Region half = region;
    half.narrow(d, 0, extent / 2);
    add_move(plan, MoveMode::swap, half, element);
    if (extent % 2 == 0) return;
    region.narrow(d, extent / 2, extent / 2 + 1);
  }
}

}  // namespace

Flips checked_flips(const Shape& shape, const ReverseOptions& options) {
  const DimSet dims = checked_dims("dims", options.dims, shape.size());
  if (options.range) {
    if (!std::has_single_bit(dims)) {
      refuse("range needs exactly one dim in dims, but the call reverses ", std::popcount(dims));
    }
    check_range("range", *options.range, shape[std::countr_zero(dims)]);
  }
  return {dims, options.range};
}

ReversePlan plan_reverse(const Layout& destination, const Layout& source, const Flips& flips,
                         bool in_place) {
  ReversePlan plan;
  if (source.size() == 0) return plan;
  const std::int64_t element = source.element().size;
  Region region;
  for (int d = 0; d < source.rank(); ++d) {
    region.axes.push_back(
        {source.shape()[d], source.byte_strides()[d], destination.byte_strides()[d]});
  }

  if (flips.range) {
    const int d = std::countr_zero(flips.dims);
    const Range range = *flips.range;
    for (const Range rest : {Range(0, range.start), Range(range.stop, source.shape()[d])}) {
      if (in_place) break;
      Region unchanged = region;
      unchanged.narrow(d, rest.start, rest.stop);
      add_move(plan, MoveMode::copy, unchanged, element);
    }
    region.narrow(d, range.start, range.stop);
  }

  for (int d = 0; d < source.rank(); ++d) {
    if (contains(flips.dims, d)) region.flip_input(d);
  }
  if (in_place) {
    add_in_place_moves(plan, region, element);
  } else {
    add_move(plan, MoveMode::copy, region, element);
  }
  return plan;
}

std::string to_string(const ReversePlan& plan) {
  std::string text = plan.moves.empty() ? "plan: nothing to move\n" : "";
  for (const Move& move : plan.moves) {
    text += concat("plan: ", move_kind_names[static_cast<std::size_t>(move.kind)], "; ",
                   move_mode_names[static_cast<std::size_t>(move.mode)],
                   move.shuffled ? " shuffled" : "", " cells of ", move.cell, " B from byte ",
                   move.source_offset, " to byte ", move.destination_offset, "; axes ",
                   to_string(move.axes, &MoveAxis::source, &MoveAxis::destination), "\n");
  }
  return text;
}

}  // namespace flipfold::detail
