#include "faults.hpp"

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

constexpr std::array table{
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

}  // namespace

std::span<const Recipe> recipes() { return table; }

}  // namespace flipfold::drawn
