#include "device/variant.hpp"

#include <algorithm>
#include <bit>

#include "core/exact.hpp"
#include "core/text.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

namespace text = kernel_text;

class Definitions {
 public:
  template <class... Parts>
  void define(std::string_view name, const Parts&... value) {
    text_ += concat("#define ", name, " ", value..., "\n");
  }
  void define_bits(std::string_view name, std::uint64_t bits) {
    define(name, "((u64)0x", std::hex, bits, "u)");
  }
  void define_order(std::string_view name, AxisOrder order) {
    define(name, "0x", std::hex, order.digits, "u");
    define(concat(name, "_RANK"), order.rank);
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string_view unsigned_name(int size) { return name(integer_type(size, false)); }

void define_shaping(Definitions& out, const Shaping& shaping) {
  out.define("BLOCK", shaping.block);
  out.define("ITEMS", shaping.items);
  out.define("BANDS", shaping.bands);
  out.define("BURST", shaping.burst);
  out.define("BATCH", shaping.batch);
  out.define("Index", shaping.wide_index ? "i64" : "i32");
  out.define("UIndex", shaping.wide_index ? "u64" : "u32");
  out.define("ARGUMENTS_IN_MEMORY", shaping.arguments_in_memory);
}

std::string define_kernel(Definitions& out, const MoveVariant& move, bool /*has_f64*/) {
  // Not an array, whose initialiser crashes Mesa 22.3's compiler.
  std::string order;
  for (int w = 0; w < move.cell_words; ++w) {
    if (move.order[w] != w) order += concat("(i) == ", w, " ? ", int{move.order[w]}, " : ");
  }
  out.define("RANK", move.rank);
  out.define("Word", unsigned_name(move.word));
  out.define("CELL_WORDS", move.cell_words);
  out.define("CELLS", move.cells);
  out.define("ORDER(i)", "(", order, "(i))");
  out.define("MIRRORED", move.mirrored);
  out.define("STRIDED", move.strided);
  out.define("STREAMING", move.streaming);
  out.define("SWAP", move.swap);
  out.define("IN_ALIGNMENT", move.in_alignment);
  out.define("OUT_ALIGNMENT", move.out_alignment);
  return std::string(text::move_cl);
}

void define_tile(Definitions& out, const TileShape& tile) {
  out.define("RANK", tile.rank);
  out.define("KEPT_RANK", tile.kept_rank);
  out.define("STAGE_BYTES", tile.stage_bytes);
  out.define("GRAIN", tile.grain);
  out.define("IN_RUN", tile.in_run);
  out.define_order("RUN_ORDER", tile.run_order);
}

std::string define_kernel(Definitions& out, const TileMoveVariant& move, bool /*has_f64*/) {
  define_tile(out, move.tile);
  out.define("Word", unsigned_name(move.word));
  out.define_order("OUTPUT_ORDER", move.output_order);
  out.define("STRETCH_AXIS", move.stretch_axis);
  out.define("STRETCHES", move.stretches);
  return concat(text::tile_cl, text::tile_move_cl);
}

/// The types of elements.cl, and the conversions between them.
void define_types(Definitions& out, const Recipe& recipe) {
  const bool float_work = is_float(recipe.work);
  const bool input_as_bits = recipe.map == Map::nonzero || size_of(recipe.input) == 2;
  const bool float_result = float_work || recipe.divide;

  out.define("Element", is_float(recipe.input) && input_as_bits
                            ? unsigned_name(size_of(recipe.input))
                            : name(recipe.input));
  out.define("Work", float_work ? name(recipe.work) : unsigned_name(size_of(recipe.work)));
  out.define("Result", float_result && size_of(recipe.output) > 2
                           ? name(recipe.output)
                           : unsigned_name(size_of(recipe.output)));
  out.define("FLOAT_WORK", float_work);
  out.define("WORK_FROM_BITS", float_work ? concat(name(recipe.work), "_from_bits") : "(Work)");
  out.define("WORK_TO_BITS", float_work ? concat(name(recipe.work), "_to_bits") : "(Work)");

  const auto is_half = [](DType type) { return is_float(type) && size_of(type) == 2; };
  out.define("WIDEN(x)", "((Work)",
             is_half(recipe.input) ? concat("widen_", name(recipe.input)) : "", "(x))");
  if (recipe.output == DType::boolean) {
    out.define("NARROW(x)", "((x) != 0)");
  } else if (float_result && is_half(recipe.output)) {
    out.define("NARROW(x)", "round_to_", name(recipe.output), "((f32)(x))");
  } else {
    out.define("NARROW(x)", "((Result)(x))");
  }
  out.define(concat("MAP_", name(recipe.map)), 1);
  out.define_bits("NONZERO_MASK",
                  is_float(recipe.input) ? sign_bit(recipe.input) - 1 : ~std::uint64_t{0});
}

void define_keys(Definitions& out, const Operator& op) {
  Recipe recipe = op.recipe();
  const Keying keyed = keying(recipe, op.combine == Combine::min || op.combine == Combine::argmin);
  const int size = size_of(keyed.type);
  if (keyed.direct) {  // The elements stay bits throughout, which needs no float hardware.
    recipe.input = recipe.work = integer_type(size, false);
    recipe.map = Map::identity;
  }
  define_types(out, recipe);
  out.define("ORDERED", 1);
  out.define("Key", name(integer_type(size, true)));
  out.define("Bits", unsigned_name(size));
  out.define("WIDE_POSITION", op.wide_position);
  out.define_bits("KEY_MASK", keyed.code.mask);
  out.define_bits("KEY_FLIP", keyed.code.flip);
  out.define_bits("KEY_FIRST_NAN", keyed.code.first_nan);
  out.define_bits("KEY_QUIET_NAN", keyed.code.quiet_nan);
  out.define_bits("KEY_NANS", keyed.code.nans);
}

void define_arithmetic(Definitions& out, const Operator& op, bool merging, bool has_f64) {
  const bool small_terms =
      op.map == Map::nonzero || size_of(op.input) <= (op.map == Map::square ? 1 : 2);
  define_types(out, op.recipe());
  out.define("NARROW_LANES",
             !merging && op.combine == Combine::add && !is_float(op.work) && small_terms);
  out.define("DIVIDE", op.divide);
  out.define("Quotient", has_f64 ? "f64" : "f32");
}

void define_rounding(Definitions& out, const Operator& op) {
  const Rounding rounding(op.output);
  define_types(out, op.recipe());
  out.define("WORK_BYTES", size_of(op.work));
  out.define("RESULT_BYTES", size_of(op.output));
  out.define("ResultBits", unsigned_name(size_of(op.output)));
  out.define_bits("RESULT_NAN", rounding.nan);
  out.define_bits("RESULT_DOUBT", rounding.doubt);
  out.define("LEAST_NORMAL", std::hexfloat, rounding.least_normal);
  out.define("ROUNDING_SHIFT", std::hexfloat, rounding.shift);
}

void define_ranks(Definitions& out, const auto& variant) {
  out.define("KEPT_RANK", variant.kept_rank);
  out.define("REDUCED_RANK", variant.reduced_rank);
  out.define("RESULT_RANK", variant.result_rank);
}

/// What both kernels of the built-in operators have: the operator, its lanes and its results.
std::string define_reduction(Definitions& out, const auto& reduce, const Pack& pack, bool merging,
                             bool has_f64) {
  const Operator& op = reduce.op;
  out.define(concat("COMBINE_", name(op.combine)), 1);
  if (op.exact) {
    define_rounding(out, op);
  } else if (op.recipe().ordered()) {
    define_keys(out, op);
  } else {
    define_arithmetic(out, op, merging, has_f64);
  }
  out.define("OUTER", pack.outer);
  out.define("REDUCED", pack.reduced);
  out.define("INNER", pack.inner);
  out.define("EXACT", op.exact);
  out.define("MERGING", merging);
  out.define("RANKED", reduce.key_lanes && op.recipe().indexed());
  out.define("TEAMS", reduce.teams);
  out.define("MEMBERS_ADJACENT", reduce.members_adjacent);
  out.define("SINGLE_STEP", reduce.single_step);
  out.define("RESULTS", op.results());
  out.define("RESULT_RANK", reduce.ending.result_rank);
  out.define("DENSE_RESULT", reduce.ending.dense);
  out.define("LAST_GROUP_MERGES", reduce.ending.last_group_merges);
  out.define("ONE_OUTPUT", reduce.ending.one_output);
  out.define("TOTALS_OFFSET", ticket_counter_bytes);
  const std::string_view lanes = reduce.key_lanes       ? text::key_lanes_cl
                                 : op.exact && !merging ? text::estimate_lanes_cl
                                                        : text::lanes_cl;
  return concat(
      text::teams_cl, text::collectives_h, text::pack_cl, text::elements_cl,
      op.exact ? concat(text::exact_cl, text::estimate_cl) : std::string(text::operators_cl), lanes,
      text::results_cl, text::last_group_cl);
}

std::string define_kernel(Definitions& out, const ReduceVariant& reduce, bool has_f64) {
  out.define("KEPT_RANK", reduce.kept_rank);
  out.define("REDUCED_RANK", reduce.reduced_rank);
  out.define("IN_ALIGNMENT", reduce.in_alignment);
  out.define("OUT_ALIGNMENT", reduce.out_alignment);
  out.define("LoadWord", unsigned_name(std::min(reduce.in_alignment, 4)));
  out.define("BUNDLE", reduce.bundle);
  out.define("ROW_BY_ROW", reduce.row_by_row);
  out.define("FOLDED", reduce.folded);
  return concat(define_reduction(out, reduce, reduce.pack, reduce.merging, has_f64),
                text::reduce_cl);
}

std::string define_kernel(Definitions& out, const TileReduceVariant& reduce, bool has_f64) {
  define_tile(out, reduce.tile);
  out.define_order("OUTPUT_ORDER", reduce.output_order);
  out.define("STRETCH_AXIS", reduce.stretch_axis);
  out.define_order("LINE_ORDER", reduce.line_order);
  out.define("LINE_AXIS", reduce.line_axis);
  out.define("LINE", reduce.line);
  out.define("DENSE_LINE", reduce.dense_line);
  out.define("FOLDED", 1);
  return concat(define_reduction(out, reduce, {}, false, has_f64), text::tile_cl,
                text::tile_reduce_cl);
}

std::string define_kernel(Definitions& out, const RecountVariant& recount, bool /*has_f64*/) {
  define_rounding(out, recount.op);
  define_ranks(out, recount);
  out.define("LIMBS", recount.limbs());
  out.define("WIDTH", recount.width());
  out.define("LAST_GROUP_MERGES", recount.last_group_merges);
  out.define("TOTALS_OFFSET", ticket_counter_bytes);
  return concat(text::elements_cl, text::exact_cl, text::wide_sum_cl, text::recount_cl,
                recount.by_groups
                    ? concat(text::teams_cl, text::collectives_h, text::recount_by_groups_cl)
                    : std::string(text::recount_by_threads_cl));
}

std::string define_kernel(Definitions& out, const CustomVariant& custom, bool /*has_f64*/) {
  const DeviceText& user = *custom.text;
  define_ranks(out, custom);
  out.define("Total", user.total_type);
  out.define("X", custom.merging ? user.total_type : user.x_type);
  out.define("Y", custom.merging ? user.total_type : user.y_type);
  out.define("lift(x, y)", custom.merging ? "(x)" : user.lift);
  out.define("combine", user.combine);
  out.define("COMMUTATIVE", user.commutative);
  out.define("PACK", custom.pack);
  out.define("PACK_LEVELS", std::countr_zero(static_cast<unsigned>(custom.pack)));
  out.define("X_ALIGNMENT", custom.x_alignment);
  out.define("Y_ALIGNMENT", custom.y_alignment);
  out.define("ACTIVE", custom.active);
  out.define("ACROSS", custom.across);
  out.define("NARROW", custom.narrow);
  out.define("TEAMS", custom.teams);
  out.define("MEMBERS_ADJACENT", custom.members_adjacent);
  return concat(text::teams_cl, text::collectives_h, user.code, text::custom_cl);
}

}  // namespace

int Operator::total_size() const {
  if (exact) return 3 * size_of(DType::f64);
  if (!recipe().ordered()) return size_of(work);
  if (recipe().indexed()) return wide_position ? 16 : 8;
  return size_of(keying(recipe(), false).type) * results();
}

bool Operator::has_short_keys() const {
  return recipe().ordered() && size_of(keying(recipe(), false).type) <= 2;
}

std::string specialise(const Variant& variant, std::string_view prelude, bool has_f64) {
  Definitions definitions;
  definitions.define("HAS_F64", has_f64);
  define_shaping(definitions, shaping_of(variant));
  const std::string kernel = std::visit(
      [&](const auto& one) { return define_kernel(definitions, one, has_f64); }, variant);
  return concat(definitions.text(), prelude, text::index_cl, kernel);
}

}  // namespace flipfold::detail::device
