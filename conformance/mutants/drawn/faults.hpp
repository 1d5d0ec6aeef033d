// The faults that can be drawn. Each class has one or more, and README.md describes them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace flipfold::drawn {

// clang-format off
enum class Op : std::uint8_t {
  reverse, sum, prod, mean, min, max, minmax, argmin, argmax, any, all, count, bit_and, bit_or,
  bit_xor, var, std, mean_var, norm, logsumexp
};
inline constexpr std::array<std::string_view, 20> op_names{
  "reverse", "sum", "prod", "mean", "min", "max", "minmax", "argmin", "argmax", "any", "all",
  "count", "bit_and", "bit_or", "bit_xor", "var", "std", "mean_var", "norm", "logsumexp"
};

enum class Fault : std::uint8_t {
  none,
  // In reading the call.
  dims_merged, negative_dim, no_dims, rank_slots, no_temporary, wide_loads, inner_stride,
  out_stride, row_pitch, unsigned_lane, stride_sign, narrow_offset, memory_order, stale_plan,
  // In sharing out the work.
  empty_unwritten, size_one, tail_dropped, tail_short, tail_repeated, tail_outputs, narrow_count,
  chunk_remainder, chunk_base, grid_outputs, grid_terms, tree_rounds_down, tree_too_small,
  no_progress, odd_block, lost_block,
  // In reverse.
  centre_slice, vectors_cross, range_end, range_centre, quiets_nan, adds_zero, flushes,
  // In what a total starts from.
  init_each_block, init_lost, init_twice, init_mapped, from_zero, from_finite, from_signed_max,
  from_32_bits, from_one, from_plus_zero, map_padding, stale_partial,
  // In loading and combining terms.
  map_skipped, lane_sign, low_bits, bare_comparison, nan_skipped, zeros_equal, later_tie, lane_tie,
  compared_as_double, added_as_double, compared_as_signed, serial_sum,
  // In partial results and positions.
  map_twice, narrow_partials, lane_wraps, lane_saturates, chunk_position, seed_position,
  position_wraps, position_rounded,
  // In users' operators.
  striped, halves, whole_words, few_words,
  // In writing.
  past_output, into_source,
  // In variances.
  mean_square, mean_square_clamped, first_pivot, shared_pivot, gap_dropped, empty_partial,
  overflow_times_zero, nan_clamped, one_term_unread, divisor_unchecked, narrow_mean, narrow_tally,
  narrow_deviation, rounded_early,
  // In norms and `logsumexp`.
  unscaled, scaled_down_only, shared_scale, masked_scale, scales_ignored, rescaled_one_way,
  band_dropped, infinite_scale, lowest_prefix, nan_lost, first_infinity,
  // In selecting terms.
  by_extent, by_mask_count, times_zero, mask_low_bit, infinities_skipped, side_merged,
  side_unsorted, side_unflipped,
  // In folding the selected terms.
  by_all_weights, narrow_weighted, narrow_weight_total, identity_fill, selected_position,
  seed_returned, position_zero, nan_partial_dropped, pair_nan, pair_tie, pair_zeros,
  // In segments.
  neighbour_taken, segment_unwritten, offsets_span, position_in_array, carry_leaks, init_each_tile,
  prefix_difference,
  // In copies into another order.
  other_remainder, other_extent, flipped_first, size_one_stride
};
// clang-format on

Op op_named(std::string_view name);
inline bool is_statistic(Op op) { return op >= Op::var; }

/// The two tables that a fault can be drawn from.
enum class Classes : std::uint8_t { basic, statistics };

enum class Path : std::uint8_t { whole, rows, columns, general };
inline constexpr std::array<std::string_view, 4> path_names{"whole", "rows", "columns", "general"};

/// What must exceed the threshold. A reverse's terms are the indices of its named dims, and its
/// outputs those of the others. A span runs from the source's lowest element to its highest.
enum class Measure : std::uint8_t { terms, outputs, elements, span };
inline constexpr std::array<std::string_view, 4> measure_names{"terms", "outputs", "elements",
                                                               "span"};

/// A fault, and where it could be. Each list has names with spaces between them.
struct Recipe {
  std::string_view fault_class;
  Fault fault;
  std::string_view name;
  Measure measure;
  std::string_view ops;
  std::string_view types;
  std::string_view paths;
  std::string_view options = {};  ///< The call must have the one that is drawn.
};

/// Those of one class are neighbours.
std::span<const Recipe> recipes(Classes classes);

}  // namespace flipfold::drawn
