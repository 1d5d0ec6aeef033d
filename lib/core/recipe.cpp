#include "core/recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "core/default_arithmetic.hpp"
#include "core/exact.hpp"
#include "core/text.hpp"

namespace flipfold::detail {
namespace {

constexpr bool is_16_bit_float(DType type) { return is_float(type) && size_of(type) == 2; }

constexpr DType real_part(DType type) {
  if (!is_complex(type)) return type;
  return type == DType::c64 ? DType::f32 : DType::f64;
}

/// The operators that pass a test, as in "sum, mean and min".
std::string operators_that(const auto& pass) {
  std::string names;
  for (const OperatorFacts& op : operator_facts) {
    if (std::invoke(pass, op)) names += concat(names.empty() ? "" : ", ", op.name);
  }
  const std::size_t last = names.rfind(", ");
  return last == std::string::npos ? names : names.replace(last, 2, " and ");
}

void check_input(const OperatorFacts& op, Element input, Map map) {
  const auto takes_complex = [](const OperatorFacts& one) { return one.inputs == Inputs::numbers; };
  if (input.dtype == DType::opaque) {
    refuse("type is ", to_string(input), ", which can be reversed but not reduced");
  }
  if (is_complex(input.dtype) && !takes_complex(op)) {
    refuse("type is ", name(input.dtype), ", and the only reduction of complex numbers is ",
           operators_that(takes_complex), ", not ", op.name);
  }
  if (op.inputs == Inputs::integers && is_float(input.dtype)) {
    refuse("type is ", name(input.dtype), ", but ", op.name, " takes only integers and bool");
  }
  if (map != Map::identity && (!op.takes_map || is_complex(input.dtype))) {
    refuse("map is ", name(map), ", but ", op.name, " of ", name(input.dtype),
           " takes none: maps are for ", operators_that(&OperatorFacts::takes_map),
           " of real types");
  }
}

InlineVector<DType, 4> allowed_result_types(Op op, DType input) {
  InlineVector<DType, 4> allowed;
  const auto allow = [&](DType type) {
    if (std::find(allowed.begin(), allowed.end(), type) == allowed.end()) allowed.push_back(type);
  };
  allow(result_type(op, input));
  const ResultRule rule = facts(op).result;
  if ((rule != ResultRule::widened && rule != ResultRule::floating) || is_complex(input)) {
    return allowed;
  }
  if (rule == ResultRule::widened && input != DType::boolean) allow(input);
  if (input != DType::f64) allow(DType::f32);
  allow(DType::f64);
  return allowed;
}

/// The spec's accumulator type: what `init` must fit.
DType accumulator_type(Op op, DType input, DType result) {
  if (facts(op).result == ResultRule::floating && !is_float(input)) return DType::f64;
  const DType type = facts(op).result == ResultRule::position ? input : result;
  return is_16_bit_float(type) ? DType::f32 : real_part(type);
}

std::optional<std::uint64_t> float_bits(auto value, DType type) {
  if (type == DType::f64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  constexpr double rounds_to_infinity = 0x1.ffffffp127;
  const double magnitude = std::abs(static_cast<double>(value));
  if (std::isfinite(magnitude) && magnitude >= rounds_to_infinity) return std::nullopt;
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

/// `value` as the bits of `type`, if that can hold it. Only floats may round.
template <class T>
std::optional<std::uint64_t> bits_as(T value, DType type) {
  if (is_float(type)) return float_bits(value, type);
  if constexpr (std::is_floating_point_v<T>) {
    if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p64) return std::nullopt;
    return value < 0 ? bits_as(static_cast<std::int64_t>(value), type)
                     : bits_as(static_cast<std::uint64_t>(value), type);
  } else {
    const int digits = type == DType::boolean ? 1 : 8 * size_of(type) - (is_signed(type) ? 1 : 0);
    const auto bits = static_cast<std::uint64_t>(value);
    const bool negative = std::cmp_less(value, 0);
    if (negative && !is_signed(type)) return std::nullopt;
    if (static_cast<int>(std::bit_width(negative ? ~bits : bits)) > digits) return std::nullopt;
    return bits;
  }
}

std::array<std::uint64_t, 2> checked_init(const Scalar& init, DType accumulator, bool complex) {
  std::optional<std::uint64_t> real;
  std::optional<std::uint64_t> imaginary = 0;
  std::visit(
      [&]<class T>(T value) {
        if constexpr (std::is_arithmetic_v<T>) {
          real = bits_as(value, accumulator);
        } else if (complex || value.imag() == 0) {
          real = bits_as(value.real(), accumulator);
          imaginary = bits_as(value.imag(), accumulator);
        }
      },
      init.value());
  if (!real || !imaginary) {
    refuse("init is ", to_string(init), ", which the accumulator type ", name(accumulator),
           " cannot hold");
  }
  return {*real, complex ? *imaginary : *real};
}

void check_exact(Op op, DType input, std::int64_t terms) {
  if (!facts(op).takes_exact) {
    refuse("exact is set, but only ", operators_that(&OperatorFacts::takes_exact), " take it, not ",
           name(op));
  }
  if (!is_float(real_part(input))) {
    refuse("exact is set, but it is for floats, and the type is ", name(input));
  }
  if (terms > max_exact_terms) {
    throw Unsupported(concat("an exact sum takes at most 2^42 terms an output, not ", terms));
  }
}

Selection checked_selection(const OperatorFacts& op, DType input, const ReduceOptions& options) {
  if (options.weights && !op.takes_weights) {
    refuse("weights is given, but only ", operators_that(&OperatorFacts::takes_weights),
           " take it, not ", op.name);
  }
  if (options.weights && options.exact)
    refuse("weights is given with exact, which is for terms that need no multiplication");
  if (options.weights && is_complex(input))
    refuse("weights is given for ", name(input), ", whose dot product may or may not conjugate");
  if (options.skip_nan && is_complex(input)) {
    refuse("skip_nan is set for ", name(input),
           ", where it could skip a part or the whole; say which terms with where");
  }
  return {.masked = static_cast<bool>(options.where),
          .skips_nan = options.skip_nan && is_float(input),
          .weighted = static_cast<bool>(options.weights),
          .segmented = static_cast<bool>(options.segments)};
}

double checked_correction(const OperatorFacts& op, double correction) {
  if (!takes_correction(op.finish)) {
    refuse("correction is ", correction, ", but only ",
           operators_that([](const OperatorFacts& one) { return takes_correction(one.finish); }),
           " take it, not ", op.name);
  }
  if (!std::isfinite(correction)) refuse("correction is ", correction, ", but must be finite");
  return correction;
}

/// For an operator that has no identity, in a call with no `init`.
void check_has_result(const OperatorFacts& op, DType input, const ReduceOptions& options,
                      std::int64_t terms) {
  const bool can_say_none = is_float(input) || op.result == ResultRule::position;
  if (!can_say_none && (options.where || options.segments)) {
    refuse(options.where ? "where" : "segments", " may select nothing, and ", op.name, " of ",
           name(input), " has no NaN to say so: ",
           op.takes_init ? "give an init" : "call min and max, each with an init");
  }
  if (terms == 0 && !(can_say_none && (options.where || options.segments || options.skip_nan))) {
    refuse("source is empty along dims, and ", op.name, " of nothing is undefined",
           op.takes_init ? " without an init" : "");
  }
}

/// Takes the cheapest arithmetic that is as accurate as the spec's accumulator type.
void choose_arithmetic(Recipe& recipe, const OperatorFacts& op, std::int64_t terms) {
  // Wrapping at the end gives what wrapping at each step would.
  if (size_of(recipe.work) < 4) recipe.work = integer_type(4, is_signed(recipe.work));

  // No square of an integer or an f16 leaves the range of the accumulator type.
  const bool whole = !is_float(recipe.input);
  if (recipe.combine == Combine::norm && (whole || recipe.input == DType::f16)) {
    recipe.combine = Combine::add;
    if (recipe.map == Map::identity) recipe.map = Map::square;
  }

  // Narrow integers are both faster and exact as integer sums, while those fit.
  const Selection& selection = recipe.selection;
  const int bits = 8 * size_of(recipe.input);
  if (whole && recipe.divides()) {
    const int product_bits = selection.weighted ? 2 * bits : bits;
    if (product_bits <= 32 && recipe.map != Map::square && terms >> (63 - product_bits) == 0)
      recipe.work = DType::i64;
  } else if (whole && bits == 8 && terms >> 36 == 0) {  // An f64 then holds a sum of squares.
    if (recipe.combine == Combine::moments) recipe.combine = Combine::power_sums;
    if (recipe.finish != Finish::none) recipe.work = DType::i64;
  }

  if (op.takes_weights && !recipe.exact && (selection.filters() || selection.weighted)) {
    recipe.combine = Combine::weighted_add;
    if (!is_float(recipe.work)) recipe.work = integer_type(8, is_signed(recipe.work));
  }
}

/// Rounding keeps order, so the extreme of 16-bit floats can be found without widening them.
void compare_in_16_bits(Recipe& recipe) {
  recipe.work = recipe.input;
  const auto init = std::bit_cast<float>(static_cast<std::uint32_t>(recipe.init[0]));
  recipe.init.fill(recipe.input == DType::f16 ? Float16(init).bits : BFloat16(init).bits);
}

}  // namespace

DType checked_result_type(Op op, Element input, Map map, std::optional<DType> requested,
                          std::string_view argument) {
  check_input(facts(op), input, map);
  const DType usual = result_type(op, input.dtype);
  if (requested.value_or(usual) == usual) return usual;
  const auto allowed = allowed_result_types(op, input.dtype);
  if (std::find(allowed.begin(), allowed.end(), *requested) == allowed.end()) {
    std::string names;
    for (const DType type : allowed) names += concat(names.empty() ? "" : " or ", name(type));
    refuse(argument, " is ", name(*requested), ", but ", name(op), " of ", name(input.dtype),
           " gives ", names);
  }
  return *requested;
}

Recipe make_recipe(Op op, DType input, DType result, const ReduceOptions& options,
                   std::int64_t terms) {
  const OperatorFacts& rules = facts(op);
  const DType accumulator = accumulator_type(op, input, result);
  Recipe recipe{.input = input == DType::boolean ? DType::u8 : real_part(input),
                .map = options.map,
                .work = accumulator == DType::boolean ? DType::u8 : accumulator,
                .combine = rules.combine,
                .output = real_part(result),
                .finish = rules.finish,
                .exact = options.exact,
                .selection = checked_selection(rules, input, options),
                .with_indices = static_cast<bool>(options.indices),
                .boolean_weights = options.weights && input == DType::boolean};
  if (options.exact) check_exact(op, input, terms);
  if (options.correction) recipe.correction = checked_correction(rules, *options.correction);
  if (options.indices && !rules.takes_indices) {
    refuse("indices is given, but only ", operators_that(&OperatorFacts::takes_indices),
           " take it, not ", rules.name);
  }

  if (options.init) {
    const DefaultArithmetic arithmetic;  // For its rounding.
    if (!rules.takes_init) {
      refuse("init is ", to_string(*options.init), ", but ", rules.name, " takes no init");
    }
    recipe.has_init = true;
    recipe.init = checked_init(*options.init, accumulator, is_complex(input));
  } else if (!rules.takes_empty) {
    check_has_result(rules, input, options, terms);
  } else if (terms == 0) {
    // An empty sum is +0 and not its identity, so it gets an `init` of +0.
    recipe.has_init = facts(rules.combine).identity_is_minus_zero;
  }

  if (input == DType::boolean || rules.result == ResultRule::truth ||
      rules.result == ResultRule::tally) {
    recipe.map = Map::nonzero;
  } else if (recipe.map == Map::abs && is_unsigned(input)) {
    recipe.map = Map::identity;
  }
  if (input == DType::boolean) recipe.combine = facts(rules.combine).on_booleans;
  if (recipe.with_indices)
    recipe.combine = facts(recipe.combine).finds_minimum ? Combine::argmin : Combine::argmax;

  if (facts(recipe.combine).method == Method::arithmetic) {
    choose_arithmetic(recipe, rules, terms);
    recipe.batch_invariant = options.batch_invariant && is_float(recipe.work) && !recipe.exact;
  } else if (is_16_bit_float(input) && is_float(recipe.work) &&
             (recipe.map == Map::identity || recipe.map == Map::abs)) {
    compare_in_16_bits(recipe);
  }
  return recipe;
}

KeyEncoding key_encoding(const Recipe& recipe, bool least) {
  // The largest magnitude is nonzero if any element is, and the smallest if all are.
  const bool truth = recipe.output == DType::boolean && !recipe.with_indices;
  const bool float_abs = recipe.map == Map::abs && is_float(recipe.input);
  const DType type = truth ? integer_type(size_of(recipe.input), false) : recipe.work;
  KeyEncoding result{type, truth || float_abs || recipe.map == Map::identity,
                     key_code(type, least)};
  if (is_float(recipe.input) && (truth || float_abs)) result.code.mask = sign_bit(type) - 1;
  return result;
}

std::string to_string(const Recipe& recipe) {
  constexpr std::array finishes{"",           ", divide",           ", root",
                                ", variance", ", root of variance", ", mean and variance"};
  const Selection& selection = recipe.selection;
  return concat(name(recipe.map), " of ", name(recipe.input), selection.masked ? ", masked" : "",
                selection.skips_nan ? ", without NaN" : "", selection.weighted ? ", weighted" : "",
                ", ", name(recipe.combine), " in ", name(recipe.work),
                recipe.exact ? " exactly" : "", recipe.batch_invariant ? " in a fixed order" : "",
                recipe.has_init ? " with init" : "",
                finishes[static_cast<std::size_t>(recipe.finish)], ", store ", name(recipe.output),
                recipe.with_indices ? " and indices" : "");
}

}  // namespace flipfold::detail
