// The host's side of a built-in operator on a device: the size of its state, and its macros.
#include "core/exact.hpp"
#include "device/macros.hpp"
#include "kernel_text.hpp"

namespace flipfold::detail::device {
namespace {

/// The types of elements.cl, and the conversions between them.
void define_types(Macros& out, const Recipe& recipe) {
  const bool float_work = is_float(recipe.work);
  const bool input_as_bits = recipe.map == Map::nonzero || size_of(recipe.input) == 2;
  const bool float_result = float_work || recipe.finish != Finish::none;

  out.define("Element", is_float(recipe.input) && input_as_bits
                            ? unsigned_name(size_of(recipe.input))
                            : name(recipe.input));
  out.define("Work", float_work ? name(recipe.work) : unsigned_name(size_of(recipe.work)));
  out.define("Result", float_result && size_of(recipe.output) > 2
                           ? name(recipe.output)
                           : unsigned_name(size_of(recipe.output)));
  out.define("FLOAT_WORK", float_work);
  out.define("WORK_BYTES", size_of(recipe.work));
  out.define("FINISH_divide", recipe.divides());
  out.define("FINISH_root", recipe.finish == Finish::root);
  out.define("FINISH_deviation", recipe.finish == Finish::deviation);
  out.define("ELEMENT_BITS", is_float(recipe.input) && !input_as_bits
                                 ? concat(name(recipe.input), "_to_bits")
                                 : "");
  out.define("WORK_FROM_BITS", float_work ? concat(name(recipe.work), "_from_bits") : "(Work)");
  out.define("WORK_TO_BITS", float_work ? concat(name(recipe.work), "_to_bits") : "(Work)");

  const auto is_half = [](DType type) { return is_float(type) && size_of(type) == 2; };
  out.define("WIDEN(x)", "((Work)",
             is_half(recipe.input) ? concat("widen_", name(recipe.input)) : "", "(x))");
  // Which of two NaNs an addition passes on depends on how the compiler has ordered its operands.
  const char* const total =
      recipe.batch_invariant ? "((x) == (x) ? (x) : f32_from_bits(0x7fc00000u))" : "(x)";
  if (recipe.output == DType::boolean) {
    out.define("NARROW(x)", "((x) != 0)");
  } else if (float_result && is_half(recipe.output)) {
    out.define("NARROW(x)", "round_to_", name(recipe.output), "((f32)", total, ")");
  } else {
    out.define("NARROW(x)", "((Result)", total, ")");
  }
  out.define(concat("MAP_", name(recipe.map)), 1);
  out.define_bits("NONZERO_MASK",
                  is_float(recipe.input) ? sign_bit(recipe.input) - 1 : ~std::uint64_t{0});
}

void define_keys(Macros& out, const Operator& op) {
  Recipe recipe = op.recipe();
  const KeyEncoding keyed = key_encoding(recipe, facts(op.combine).finds_minimum);
  const int size = size_of(keyed.type);
  if (keyed.direct) {  // The elements stay bits throughout, which needs no float hardware.
    recipe.input = recipe.work = integer_type(size, false);
    recipe.map = Map::identity;
  }
  define_types(out, recipe);
  out.define("Key", name(integer_type(size, true)));
  out.define("Bits", unsigned_name(size));
  out.define("WIDE_POSITION", op.wide_position);
  out.define_bits("KEY_MASK", keyed.code.mask);
  out.define_bits("KEY_FLIP", keyed.code.flip);
  out.define_bits("KEY_FIRST_NAN", keyed.code.first_nan);
  out.define_bits("KEY_QUIET_NAN", keyed.code.quiet_nan);
  out.define_bits("KEY_NANS", keyed.code.nans);
}

std::string describe_operator(Macros& out, const Operator& op) {
  for (const CombineFacts& combine : combine_facts)
    out.define(concat("COMBINE_", combine.name), combine.name == name(op.combine));
  if (op.exact) return concat(describe_rounding(out, op), kernel_text::estimate_cl);
  if (op.recipe().compares()) {
    define_keys(out, op);
    return concat(kernel_text::elements_cl, kernel_text::comparisons_cl);
  }
  define_types(out, op.recipe());
  const bool multiplies =
      op.map == Map::square || op.selection.weighted || op.combine == Combine::power_sums;
  const bool cubes = op.map == Map::square && op.selection.weighted;
  out.define("SMALL_TERMS", !cubes && ((op.map == Map::nonzero && !op.selection.weighted) ||
                                       size_of(op.input) <= (multiplies ? 1 : 2)));
  out.define("BOOLEAN_WEIGHTS", op.boolean_weights);
  return concat(kernel_text::elements_cl, facts(op.combine).words == 1
                                              ? kernel_text::arithmetic_cl
                                              : kernel_text::statistics_cl);
}

std::string_view text_of_lanes(const ReducePass& pass) {
  const Operator& op = pass.op;
  if (pass.key_lanes) return kernel_text::key_lanes_cl;
  if (pass.merging || op.recipe().compares()) return kernel_text::lanes_cl;
  if (op.exact && !op.selection.filters()) return kernel_text::estimate_lanes_cl;
  return facts(op.combine).words > 1 ? kernel_text::word_lanes_cl : kernel_text::lanes_cl;
}

}  // namespace

Operator::Operator(const Recipe& recipe, bool has_wide_position)
    : input(recipe.input),
      map(recipe.map),
      work(recipe.work),
      combine(recipe.combine),
      output(recipe.output),
      finish(recipe.finish),
      exact(recipe.exact),
      selection(recipe.selection),
      with_indices(recipe.with_indices),
      boolean_weights(recipe.boolean_weights),
      wide_position(has_wide_position),
      batch_invariant(recipe.batch_invariant),
      unrounded(recipe.unrounded) {}

int Operator::state_size() const {
  if (exact) return ((selection.filters() ? 4 : 3) + (unrounded ? 1 : 0)) * size_of(DType::f64);
  if (!recipe().compares()) return facts(combine).words * size_of(work);
  if (recipe().needs_position()) return wide_position ? 16 : 8;
  return size_of(key_encoding(recipe(), false).type) * results();
}

bool Operator::has_short_keys() const {
  return recipe().compares() && !selection.may_be_empty() &&
         size_of(key_encoding(recipe(), false).type) <= 2;
}

std::string_view describe_arrays(Macros& out, const Operator& op, bool merging) {
  const Selection& selection = op.selection;
  out.define("MASKED", selection.masked && !merging);
  out.define("WEIGHTED", selection.weighted && !merging);
  out.define("SKIPS_NAN", selection.skips_nan && !merging);
  out.define("SEGMENTED", selection.segmented);
  out.define("WITH_INDICES", op.with_indices);
  out.define("FILTERS", selection.filters());
  if (selection.skips_nan) {
    const std::string_view bits = unsigned_name(size_of(op.input));
    out.define("MAGNITUDE_MASK", "(", bits, ")0x", std::hex, sign_bit(op.input) - 1, "u");
    out.define("INFINITY_BITS", "(", bits, ")0x", std::hex, infinity_bits(op.input), "u");
  }
  return kernel_text::arrays_cl;
}

std::string describe_rounding(Macros& out, const Operator& op) {
  const Rounding rounding(op.output);
  define_types(out, op.recipe());
  out.define("UNROUNDED", op.unrounded);
  out.define("TERMS_ARE_F16", op.input == DType::f16 && op.map != Map::square);
  out.define("RESULT_BYTES", size_of(op.output));
  out.define("ResultBits", unsigned_name(size_of(op.output)));
  out.define_bits("RESULT_NAN", rounding.nan);
  out.define_bits("RESULT_DOUBT", rounding.doubt);
  out.define("LEAST_NORMAL", std::hexfloat, rounding.least_normal);
  out.define("ROUNDING_SHIFT", std::hexfloat, rounding.shift);
  return concat(kernel_text::elements_cl, kernel_text::rounding_cl);
}

std::string describe(Macros& out, const ReducePass& pass, const Pack& pack) {
  const Operator& op = pass.op;
  out.define("OUTER", pack.outer);
  out.define("REDUCED", pack.reduced);
  out.define("INNER", pack.inner);
  out.define("EXACT", op.exact);
  out.define("MERGING", pass.merging);
  out.define("FOLDED", pass.folded);
  out.define("RANKED", pass.key_lanes && op.recipe().needs_position());
  out.define("TEAMS", pass.teams);
  out.define("MEMBERS_ADJACENT", pass.members_adjacent);
  out.define("SINGLE_STEP", pass.single_step);
  out.define("RESULTS", op.results());
  out.define("DENSE_RESULT", pass.output_mode.dense);
  out.define("LAST_GROUP_MERGES", pass.output_mode.last_group_merges);
  out.define("ONE_OUTPUT", pass.output_mode.one_output);
  out.define("TOTALS_OFFSET", ticket_counter_bytes);
  const std::string_view arrays = describe_arrays(out, op, pass.merging);
  return concat(kernel_text::teams_cl, kernel_text::collectives_h, kernel_text::pack_cl, arrays,
                describe_operator(out, op), text_of_lanes(pass), kernel_text::results_cl,
                kernel_text::last_group_cl);
}

}  // namespace flipfold::detail::device
