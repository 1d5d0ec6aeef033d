#include "generators/clause_checks.hpp"

#include "generators/family.hpp"

namespace flipfold::conformance {

const std::vector<Check>& checks() {
  using enum DType;
  using enum Op;
  using enum UserOperator;
  using enum Values;
  constexpr std::optional<Op> reverse;
  const std::vector<Element> floats{f32, f64, f16, bf16};
  const std::vector<Element> integers{i32, i8, i16, i64, u8, u16, u32, u64};
  const std::vector<Element> opaques{Element::opaque(3), Element::opaque(6), Element::opaque(12),
                                     Element::opaque(88)};
  const std::vector<std::optional<Op>> variances{var, Op::std, mean_var};
  constexpr std::int64_t long_enough = 300'000;

  static const std::vector<Check> table{
      {"view.strides", {.min_rank = 1, .strides = 100}},
      {"view.start", {.strides = 0, .offset = 100}},
      {"view.rank", {.min_rank = 5, .max_rank = 31, .max_elements = 4000}},
      {"view.size", {.min_rank = 1, .max_rank = 2, .max_elements = long_enough, .strides = 0}},
      {"view.gaps", {.forms = {Form::into}, .min_rank = 1, .strides = 100}},
      {"type.numbers", {}},
      {"type.bool", {.types = {boolean}}},
      {"type.complex", {.ops = {sum, sum, reverse}, .types = {c64, c128}}},
      {"type.opaque", {.ops = {reverse}, .types = opaques}},
      {"dims.numbering", {.dims = DimsChoice::listed, .min_rank = 2}},
      {"dims.default", {.dims = DimsChoice::omitted}},
      {"dims.none", {.dims = DimsChoice::none}},
      {"destination.overlap", {.forms = {Form::shared}}},

      {"reverse.dims", {.ops = {reverse}, .forms = {Form::into}, .min_rank = 2, .range = 0}},
      {"reverse.bits", {.ops = {reverse}, .types = floats, .values = {bits, special}}},
      {"reverse.inplace", {.ops = {reverse}, .forms = {Form::in_place}, .min_rank = 1}},
      {"reverse.allocating", {.ops = {reverse}, .forms = {Form::allocating}}},
      {"reverse.range", {.ops = {reverse}, .min_rank = 1, .range = 100}},
      {"reverse.empty", {.ops = {reverse}, .min_rank = 1, .empty = 100}},

      {"reduce.shape", {.ops = {sum, minmax, argmax}, .forms = {Form::allocating}, .min_rank = 2}},
      {"reduce.type",
       {.ops = {sum, prod, mean, max, any, count}, .forms = {Form::allocating}, .dtype = 0}},
      {"reduce.dtype", {.ops = {sum, prod, mean}, .dtype = 100}},
      {"reduce.half", {.ops = {sum, mean, prod}, .types = {f16, bf16}}},
      {"reduce.map", {.ops = {sum, mean, min, max}, .map = 100}},
      {"reduce.init", {.ops = {sum, prod, min, max, any, all, bit_and, bit_xor}, .init = 100}},
      {"reduce.sum", {.ops = {sum, sum, prod}, .min_rank = 1, .map = 0, .init = 0}},
      {"reduce.integer.wrap",
       {.ops = {sum, prod}, .types = integers, .values = {factors, special}}},
      {"reduce.mean", {.ops = {mean}}},
      {"reduce.extreme", {.ops = {min, max, minmax}, .values = {random, negative, positive}}},
      {"reduce.extreme.nan", {.ops = {min, max, minmax}, .types = floats, .map = 0}},
      {"reduce.extreme.zero",
       {.ops = {min, max, minmax}, .types = floats, .values = {zeros}, .map = 0}},
      {"reduce.arg", {.ops = {argmin, argmax}, .min_rank = 1}},
      {"reduce.truth", {.ops = {any, all, count}}},
      {"reduce.bits", {.ops = {bit_and, bit_or, bit_xor}}},
      {"reduce.empty",
       {.ops = {sum, prod, mean, any, all, count, bit_and}, .min_rank = 1, .empty = 100}},
      {"reduce.empty.extreme", {.ops = {min, max, minmax, argmin}, .min_rank = 1, .empty = 100}},
      {"reduce.sum.zero",
       {.ops = {sum}, .types = floats, .values = {zeros}, .max_elements = 40, .map = 0}},

      {"float.sum.bound",
       {.ops = {sum},
        .types = floats,
        .values = {positive, random},
        .min_rank = 1,
        .max_elements = long_enough}},
      {"float.sum.whole",
       {.ops = {sum},
        .types = {f32, f64},
        .values = {whole},
        .min_rank = 1,
        .max_elements = long_enough}},
      {"float.special", {.ops = {sum, prod, mean}, .types = floats}},
      {"float.mean.bound", {.ops = {mean}, .types = floats, .values = {positive, random}}},
      {"float.prod.bound", {.ops = {prod}, .types = floats, .values = {factors}}},

      {"knobs.result", {.min_rank = 1, .knobs = 100}},
      {"call.repeatable",
       {.ops = {sum, mean, prod},
        .types = floats,
        .values = {factors},
        .max_elements = long_enough,
        .twice = true}},
      {"call.batch_invariant", in_any_batch({.max_elements = long_enough})},
      {"call.batch_invariant", in_any_batch({.min_rank = 2, .max_rank = 2, .strides = 20})},
      {"call.batch_invariant", selections(in_any_batch({}))},
      {"call.refusal", {.max_elements = 500, .empty = 0, .invalid = 100}},
      {"device.f64", {.ops = {sum, prod, mean}, .types = {f64}}},

      {"exact.rounding", exact_sums({.values = {spread, spread, random}, .min_rank = 1})},
      {"exact.special", exact_sums({.values = {special, bits, zeros}, .max_elements = 300})},

      {"exact.mean", exact_sums({.ops = {mean}})},
      {"exact.mean", exact_sums(selections({.ops = {sum, mean}, .where = 100}))},
      {"exact.mean", exact_sums(selections({.ops = {sum, mean}, .min_rank = 1, .segments = 100}))},

      {"reduce.variance", {.ops = variances}},
      {"reduce.variance.divisor", {.ops = variances, .max_elements = 60, .correction = 100}},
      {"reduce.variance.special", {.ops = variances, .types = floats, .max_elements = 300}},
      {"float.variance.bound", {.ops = variances, .values = {positive, factors}, .min_rank = 1}},
      {"reduce.norm", {.ops = {norm}}},
      {"float.norm.bound", {.ops = {norm}, .types = floats, .values = {positive, spread}}},

      {"select.where", selections({.where = 100})},
      {"select.nan", selections({.types = floats, .skip_nan = 100})},
      {"select.nothing", selections({.max_elements = 12, .empty = 20, .where = 100})},
      {"select.weights", selections({.ops = {sum, mean}, .weights = 100})},
      {"select.segments", selections({.min_rank = 1, .segments = 100})},
      {"select.segments.bounds",
       {.ops = {sum, mean, argmax},
        .min_rank = 1,
        .max_elements = 500,
        .invalid = 100,
        .segments = 100}},
      {"reduce.indices", selections({.ops = {min, max}, .indices = 100})},

      {"custom.order", user_operators({affine}, {.min_rank = 1, .init = 0})},
      {"custom.commutative", user_operators({tally}, {.min_rank = 1})},
      {"custom.map", user_operators({paired}, {})},
      {"custom.init", user_operators({affine}, {.max_elements = 3000, .init = 100, .empty = 25})},
      {"custom.finish", user_operators({finished}, {.init = 40})},
      {"group.reduce", user_operators({affine}, {.group = GroupChoice::over_group})},
      {"group.joint", user_operators({affine, affine, tally}, {.group = GroupChoice::joint})},
  };
  return table;
}

}  // namespace flipfold::conformance
