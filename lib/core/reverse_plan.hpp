// A reverse is a strided copy whose source walks backwards along the flipped dims. The planner
// turns every form of it (subset, range, in place) into a short list of such moves.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/axes.hpp"
#include "core/checks.hpp"
#include "core/small_vector.hpp"

namespace flipfold::detail {

/// The shape of a move's innermost axis, its row.
enum class MoveKind : std::uint8_t {
  runs,        ///< abcd -> abcd        bytes that stay in order
  rows,        ///< abcd -> dcba        a dense row of cells, mirrored
  short_rows,  ///< abc|def -> cba|fed  a dense row of cells, each shuffled within itself
  transposed,  ///< The source is nearer to dense along the axis before the row than along the row.
  general,     ///< a.b.c -> cba        any other strides
};

inline constexpr std::array<std::string_view, 5> move_kind_names{"runs", "rows", "short rows",
                                                                 "transposed", "general"};

enum class MoveMode : std::uint8_t {
  copy,     ///< The two sides share no byte.
  swap,     ///< The same, but each side is written to the other.
  rewrite,  ///< Both sides are the same cells, and each is shuffled where it lies.
};

inline constexpr std::array<std::string_view, 3> move_mode_names{"copy", "swap", "rewrite"};

/// The largest cell that can be shuffled: a cache line, and what a device thread holds with ease.
inline constexpr int max_shuffled_cell = 64;

struct Move {
  MoveKind kind;
  MoveMode mode;
  /// Where the first cell is, in bytes from each array's first element.
  std::int64_t source_offset;
  std::int64_t destination_offset;
  /// At least one. Strides are in bytes, and positive on the output side.
  MoveAxes axes;
  /// The bytes that move together: one or more elements, dense on both sides. 1 for `runs`.
  std::int64_t cell;
  /// If `shuffled`, byte `i` of an output cell is byte `order[i]` of the input cell.
  bool shuffled;
  std::array<std::uint8_t, max_shuffled_cell> order;

  const MoveAxis& row() const { return axes.back(); }
  std::int64_t bytes() const { return volume(axes) * cell; }
};

/// Moves touch different outputs, so their order is free. An empty array has none.
struct ReversePlan {
  /// A range makes three. Only a call in place can make more: one for each odd, flipped extent.
  SmallVector<Move, 4> moves;
};

/// The dims to flip and the part of them, checked against the source.
struct Flips {
  DimSet dims = 0;
  std::optional<Range> range = std::nullopt;  ///< If set, `dims` has one member.
};

Flips checked_flips(const Shape& shape, const ReverseOptions& options);

/// `in_place` says that the layouts describe the same view; otherwise the views do not overlap.
ReversePlan plan_reverse(const Layout& destination, const Layout& source, const Flips& flips,
                         bool in_place);

std::string to_string(const ReversePlan& plan);

}  // namespace flipfold::detail
