#include "faults.hpp"

#include <algorithm>

namespace flipfold::drawn {
namespace {

using Names = std::string_view;

constexpr Names every_op =
    "reverse sum prod mean min max minmax argmin argmax any all count bit_and bit_or bit_xor";
constexpr Names reductions = every_op.substr(every_op.find("sum"));
constexpr Names extremes = "min max minmax";
constexpr Names positions = "argmin argmax";
constexpr Names comparisons = "min max minmax argmin argmax";
constexpr Names take_map = "sum mean min max";
constexpr Names take_init = "sum prod min max any all bit_and bit_or bit_xor";
constexpr Names take_nothing = "sum prod mean min max any all count bit_and bit_or bit_xor";

constexpr Names every_type = "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 c64 c128 bytes";
constexpr Names numbers = every_type.substr(0, every_type.find(" c64"));
constexpr Names not_bool = numbers.substr(numbers.find("i8"));
constexpr Names integers = "i8 i16 i32 i64 u8 u16 u32 u64";
constexpr Names short_integers = "i8 i16 i32 u8 u16 u32";
constexpr Names small_types = "bool i8 i16 u8 u16";
constexpr Names unsigned_types = "u8 u16 u32 u64";
constexpr Names wide_truths = "bool i16 i32 i64 u16 u32 u64";
constexpr Names have_sign = "i8 i16 i32 i64 f16 bf16 f32 f64";
constexpr Names floats = "f16 bf16 f32 f64";
constexpr Names inexact = "f16 bf16 f32 f64 c64 c128";

constexpr Names every_path = "whole rows columns general";
constexpr Names along_dims = "rows columns general";

// It gives each fault its own name as text.
#define RECIPE(fault_class, fault, measure, ops, types, paths) \
  Recipe { fault_class, Fault::fault, #fault, Measure::measure, ops, types, paths }

constexpr std::array basic_table{
    RECIPE("dim-set", dims_merged, elements, every_op, every_type, "general"),
    RECIPE("dim-normalise", negative_dim, elements, every_op, every_type, every_path),
    RECIPE("no-dims", no_dims, elements, every_op, every_type, "general"),
    RECIPE("empty", empty_unwritten, outputs, take_nothing, numbers, along_dims),
    RECIPE("size-one", size_one, outputs, every_op, every_type, along_dims),
    RECIPE("rank", rank_slots, elements, every_op, every_type, every_path),
    RECIPE("middle", centre_slice, terms, "reverse", every_type, every_path),
    RECIPE("middle", vectors_cross, terms, "reverse", every_type, every_path),
    RECIPE("range", range_end, terms, "reverse", every_type, every_path),
    RECIPE("range", range_centre, terms, "reverse", every_type, every_path),
    RECIPE("alias", no_temporary, elements, "reverse", every_type, every_path),
    RECIPE("alias", no_temporary, elements, reductions, numbers, along_dims),
    RECIPE("not-bitwise", quiets_nan, elements, "reverse", inexact, every_path),
    RECIPE("not-bitwise", adds_zero, elements, "reverse", inexact, every_path),
    RECIPE("not-bitwise", flushes, elements, "reverse", inexact, every_path),
    RECIPE("align", wide_loads, elements, every_op, numbers, every_path),
    RECIPE("tail", tail_dropped, terms, every_op, every_type, every_path),
    RECIPE("tail", tail_short, terms, every_op, every_type, every_path),
    RECIPE("tail", tail_repeated, terms, "sum mean count bit_xor", numbers, every_path),
    RECIPE("tail", tail_outputs, outputs, every_op, every_type, along_dims),
    RECIPE("stride", inner_stride, elements, every_op, every_type, every_path),
    RECIPE("stride", out_stride, outputs, every_op, every_type, along_dims),
    RECIPE("stride", row_pitch, elements, every_op, every_type, every_path),
    RECIPE("negative-stride", unsigned_lane, terms, every_op, every_type, every_path),
    RECIPE("negative-stride", stride_sign, terms, "reverse argmin argmax", every_type, every_path),
    RECIPE("index-32", narrow_offset, span, every_op, every_type, every_path),
    RECIPE("index-32", narrow_count, terms, every_op, every_type, every_path),
    RECIPE("chunk-edge", chunk_remainder, terms, every_op, every_type, every_path),
    RECIPE("chunk-edge", chunk_base, terms, every_op, every_type, every_path),
    RECIPE("chunk-edge", chunk_position, terms, positions, numbers, every_path),
    RECIPE("grid-limit", grid_outputs, outputs, every_op, every_type, along_dims),
    RECIPE("grid-limit", grid_terms, terms, every_op, every_type, every_path),
    RECIPE("init-many", init_each_block, terms, "sum prod bit_xor", numbers, every_path),
    RECIPE("neutral", from_zero, terms, "max minmax", have_sign, every_path),
    RECIPE("neutral", from_finite, terms, extremes, floats, every_path),
    RECIPE("neutral", from_signed_max, terms, "min minmax", unsigned_types, every_path),
    RECIPE("neutral", from_32_bits, terms, "min max minmax bit_and", "i64", every_path),
    RECIPE("neutral", from_one, terms, "bit_and", integers, every_path),
    RECIPE("map", map_twice, terms, take_map, not_bool, every_path),
    RECIPE("map", map_skipped, terms, take_map, not_bool, every_path),
    RECIPE("map", map_padding, terms, "max", floats, every_path),
    RECIPE("group-size", tree_rounds_down, terms, reductions, numbers, every_path),
    RECIPE("group-size", tree_too_small, terms, reductions, numbers, every_path),
    RECIPE("no-progress", no_progress, terms, reductions, numbers, every_path),
    RECIPE("nan", bare_comparison, terms, comparisons, floats, every_path),
    RECIPE("nan", nan_skipped, terms, comparisons, floats, every_path),
    RECIPE("signed-zero", zeros_equal, terms, comparisons, floats, every_path),
    RECIPE("signed-zero", from_plus_zero, terms, "sum", floats, every_path),
    RECIPE("ties", later_tie, terms, positions, numbers, every_path),
    RECIPE("ties", lane_tie, terms, positions, numbers, every_path),
    RECIPE("arg-index", seed_position, terms, positions, numbers, every_path),
    RECIPE("arg-index", memory_order, terms, positions, numbers, every_path),
    RECIPE("order", striped, terms, "prod", "bytes", every_path),
    RECIPE("order", halves, terms, "prod", "bytes", every_path),
    RECIPE("order", memory_order, terms, "prod", "bytes", every_path),
    RECIPE("scratch-reuse", stale_partial, terms, reductions, numbers, every_path),
    RECIPE("scratch-reuse", stale_plan, elements, every_op, every_type, every_path),
    RECIPE("narrow-accumulator", narrow_partials, terms, "sum mean", "f16 bf16", every_path),
    RECIPE("narrow-accumulator", narrow_partials, terms, "sum prod mean", short_integers,
           every_path),
    RECIPE("serial-sum", serial_sum, terms, "sum mean", floats, every_path),
    RECIPE("value-size", whole_words, terms, "prod", "bytes", every_path),
    RECIPE("value-size", few_words, terms, "prod", "bytes", every_path),
    RECIPE("lane-sign", lane_sign, terms, "sum min max minmax", "i8 i16 i32", every_path),
    RECIPE("clobber", past_output, elements, every_op, every_type, every_path),
    RECIPE("clobber", into_source, elements, reductions, numbers, every_path),
    RECIPE("lane-overflow", lane_wraps, terms, "sum mean", small_types, every_path),
    RECIPE("lane-overflow", lane_wraps, terms, "count", numbers, every_path),
    RECIPE("lane-overflow", lane_saturates, terms, "sum mean", small_types, every_path),
    RECIPE("lane-overflow", lane_saturates, terms, "count", numbers, every_path),
    RECIPE("narrow-position", position_wraps, terms, positions, numbers, every_path),
    RECIPE("narrow-position", position_rounded, terms, positions, numbers, every_path),
    RECIPE("through-double", compared_as_double, terms, comparisons, "i64 u64", every_path),
    RECIPE("through-double", added_as_double, terms, "sum", "i64 u64", every_path),
    RECIPE("signed-compare", compared_as_signed, terms, comparisons, unsigned_types, every_path),
    RECIPE("low-bits", low_bits, terms, "any all count", wide_truths, every_path),
    RECIPE("join-skip", odd_block, terms, reductions, numbers, every_path),
    RECIPE("join-skip", lost_block, terms, reductions, numbers, every_path),
    RECIPE("join-option", init_lost, terms, take_init, numbers, every_path),
    RECIPE("join-option", init_twice, terms, "sum prod bit_xor", numbers, every_path),
    RECIPE("join-option", init_mapped, terms, "sum min max", not_bool, every_path),
};

constexpr Names any_reduction =
    "sum prod mean min max minmax argmin argmax any all count bit_and bit_or bit_xor "
    "var std mean_var norm logsumexp";
constexpr Names variances = "var std mean_var";
constexpr Names averages = "mean var std mean_var";
constexpr Names scaled = "norm logsumexp";
constexpr Names searches = "min max argmin argmax";
constexpr Names see_infinity = "sum mean min max argmin argmax count var std norm logsumexp";

constexpr Names can_cancel = "i32 i64 u32 u64 f16 bf16 f32 f64";
constexpr Names wide_range = "bf16 f32 f64";
constexpr Names past_exp = have_sign.substr(have_sign.find("i16"));
constexpr Names short_types = "i8 i16 i32 u8 u16 u32 f16";

constexpr Names can_merge = "whole rows columns";
constexpr Names leave_out = "where skip_nan";

#define OPTION_RECIPE(fault_class, fault, measure, ops, types, paths, options) \
  Recipe { fault_class, Fault::fault, #fault, Measure::measure, ops, types, paths, options }

constexpr std::array statistics_table{
    RECIPE("cancellation", mean_square, terms, variances, can_cancel, every_path),
    RECIPE("cancellation", mean_square_clamped, terms, variances, can_cancel, every_path),
    RECIPE("pivot", first_pivot, terms, variances, can_cancel, every_path),
    RECIPE("pivot", shared_pivot, terms, variances, can_cancel, along_dims),
    RECIPE("moment-merge", gap_dropped, terms, variances, not_bool, every_path),
    OPTION_RECIPE("moment-merge", empty_partial, terms, variances, not_bool, every_path, leave_out),
    RECIPE("moment-merge", overflow_times_zero, terms, variances, wide_range, every_path),
    RECIPE("moment-special", nan_clamped, terms, variances, floats, every_path),
    RECIPE("moment-special", one_term_unread, outputs, variances, floats, along_dims),
    OPTION_RECIPE("divisor", by_extent, terms, averages, not_bool, every_path, leave_out),
    OPTION_RECIPE("divisor", by_mask_count, terms, averages, not_bool, every_path, "where"),
    OPTION_RECIPE("divisor", by_all_weights, terms, "mean", not_bool, every_path, leave_out),
    RECIPE("divisor", divisor_unchecked, terms, variances, not_bool, every_path),
    RECIPE("exponent-range", unscaled, terms, "norm", wide_range, every_path),
    RECIPE("exponent-range", unscaled, terms, "logsumexp", past_exp, every_path),
    RECIPE("exponent-range", scaled_down_only, terms, "norm", wide_range, every_path),
    RECIPE("exponent-range", scaled_down_only, terms, "logsumexp", past_exp, every_path),
    RECIPE("exponent-range", shared_scale, terms, "norm", wide_range, along_dims),
    RECIPE("exponent-range", shared_scale, terms, "logsumexp", past_exp, along_dims),
    RECIPE("scale-merge", scales_ignored, terms, scaled, not_bool, every_path),
    RECIPE("scale-merge", rescaled_one_way, terms, scaled, not_bool, every_path),
    RECIPE("scale-merge", band_dropped, terms, "norm", wide_range, every_path),
    RECIPE("special-shift", infinite_scale, terms, scaled, floats, every_path),
    RECIPE("special-shift", lowest_prefix, terms, scaled, floats, every_path),
    RECIPE("special-shift", nan_lost, terms, scaled, floats, every_path),
    RECIPE("special-shift", first_infinity, terms, scaled, floats, every_path),
    RECIPE("round-once", narrow_mean, terms, variances, "f16 bf16", every_path),
    RECIPE("round-once", narrow_tally, terms, variances, "f16", every_path),
    RECIPE("round-once", rounded_early, terms, "std norm logsumexp", "f16", every_path),
    OPTION_RECIPE("narrow-product", narrow_weighted, terms, "sum mean", short_types, every_path,
                  "weights"),
    RECIPE("narrow-product", narrow_deviation, terms, variances, short_integers, every_path),
    OPTION_RECIPE("narrow-product", narrow_weight_total, terms, "mean", short_types, every_path,
                  "weights"),
    OPTION_RECIPE("mask-multiply", times_zero, terms, "sum mean var std mean_var norm", floats,
                  every_path, "where"),
    OPTION_RECIPE("mask-multiply", masked_scale, terms, scaled, wide_range, every_path, "where"),
    OPTION_RECIPE("mask-multiply", mask_low_bit, terms, any_reduction, numbers, every_path,
                  "where"),
    OPTION_RECIPE("fill", identity_fill, terms, searches, numbers, every_path, leave_out),
    OPTION_RECIPE("fill", selected_position, terms, searches, numbers, every_path, leave_out),
    OPTION_RECIPE("none-left", seed_returned, terms, extremes, floats, every_path, leave_out),
    OPTION_RECIPE("none-left", position_zero, terms, searches, numbers, every_path, leave_out),
    OPTION_RECIPE("skip-too-much", infinities_skipped, terms, see_infinity, floats, every_path,
                  "skip_nan"),
    OPTION_RECIPE("skip-too-much", nan_partial_dropped, terms, "sum mean", floats, every_path,
                  "skip_nan"),
    OPTION_RECIPE("side-layout", side_merged, terms, any_reduction, numbers, can_merge, "where"),
    OPTION_RECIPE("side-layout", side_merged, terms, "sum mean", numbers, can_merge, "weights"),
    OPTION_RECIPE("side-layout", side_unsorted, terms, any_reduction, numbers, every_path, "where"),
    OPTION_RECIPE("side-layout", side_unsorted, terms, "sum mean", numbers, every_path, "weights"),
    OPTION_RECIPE("side-layout", side_unflipped, terms, any_reduction, numbers, every_path,
                  "where"),
    OPTION_RECIPE("side-layout", side_unflipped, terms, "sum mean", numbers, every_path, "weights"),
    OPTION_RECIPE("segment-edge", neighbour_taken, terms, any_reduction, numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-edge", segment_unwritten, terms, any_reduction, numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-edge", offsets_span, terms, any_reduction, numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-edge", position_in_array, terms, searches, numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-carry", carry_leaks, terms, any_reduction, numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-carry", init_each_tile, terms, "sum prod bit_xor", numbers, every_path,
                  "segments"),
    OPTION_RECIPE("segment-carry", prefix_difference, terms, "sum", floats, every_path, "segments"),
    OPTION_RECIPE("pair", pair_nan, terms, "min max", floats, every_path, "indices"),
    OPTION_RECIPE("pair", pair_tie, terms, "min max", numbers, every_path, "indices"),
    OPTION_RECIPE("pair", pair_zeros, terms, "min max", floats, every_path, "indices"),
    RECIPE("permute-tile", other_remainder, elements, "reverse", every_type, every_path),
    RECIPE("permute-tile", other_extent, elements, "reverse", every_type, every_path),
    RECIPE("permute-order", flipped_first, elements, "reverse", every_type, along_dims),
    RECIPE("permute-order", size_one_stride, elements, "reverse", every_type, every_path),
};

}  // namespace

Op op_named(std::string_view name) {
  return static_cast<Op>(std::ranges::find(op_names, name) - op_names.begin());
}

std::span<const Recipe> recipes(Classes classes) {
  if (classes == Classes::statistics) return statistics_table;
  return basic_table;
}

}  // namespace flipfold::drawn
