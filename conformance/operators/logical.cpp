// The operators on truth and on bits: their data, their loops and their clauses.
#include <functional>

#include "operators/operator_checks.hpp"

namespace flipfold::conformance {
namespace {

DataKinds for_truth(const Case& c, std::int64_t /*terms*/) {
  const DType type = c.element.dtype;
  constexpr std::string_view clause = "reduce.truth";
  // True values that a kernel might take for false: their low bits are clear, or they are no
  // number.
  Literals trues{"1"};
  Literals falses{"0"};
  if (is_float(type)) {
    trues = {"1", "-1", "0.5", "nan", "inf", FloatType(type).subnormal};
    falses.emplace_back("-0");
  } else if (type != DType::boolean) {
    const IntegerType of(type);
    trues = of({of.top_bit, of.top_bit, of.middle_bit, 1, 2, ~std::uint64_t{0}});
  }
  const auto alone = [](const Literals& literals) {
    std::vector<Literals> sets;
    for (const std::string& literal : literals) sets.push_back({literal});
    return sets;
  };
  DataKinds kinds{{clause, 4, falses, alone(trues)},
                  {clause, 1, falses, {{trues[0]}, {}, {}}},
                  {clause, 2, trues}};
  if (c.op == Op::all) kinds = {kinds.back()};
  if (c.op != Op::any) kinds.insert(kinds.begin(), {clause, 3, trues, alone(falses)});
  if (c.op == Op::all) kinds[0].needles.insert(kinds[0].needles.begin() + 1, Literals{});
  if (c.op == Op::any && (is_float(type) || is_signed(type)))
    kinds.push_back({clause, 1, falses, {{"1", "-1"}}});
  if (type == DType::boolean) {
    kinds.insert(kinds.begin() + 1, c.op == Op::any
                                        ? DataKind{"type.bool", 1, falses, alone({"2", "128"})}
                                        : DataKind{"type.bool", 1, {"1", "2", "128"}, {{"0"}, {}}});
  }
  return kinds;
}

DataKinds for_bits(const Case& c, std::int64_t /*terms*/) {
  const bool clears = c.op == Op::bit_and;
  if (c.element.dtype == DType::boolean) {
    if (c.op != Op::bit_xor) return for_extreme_integer(c, clears, "reduce.bits");
    return {{"reduce.bits", 2, {"1", "1", "0"}},
            {"reduce.bits", 2, {"0"}, {{"1"}}},
            {"type.bool", 1, {"1", "2", "128"}}};
  }
  const IntegerType of(c.element.dtype);
  if (c.op == Op::bit_xor)
    return {{"reduce.bits", 1, of({1, 2, 4, 8, 16, 96, of.top_bit}), {of({of.highest, 85})}},
            {"reduce.bits", 2}};
  // Each needle has a bit of its own, so one case tries many places.
  const std::uint64_t hay = clears ? ~std::uint64_t{0} : 0;
  std::vector<Literals> sets(2);
  for (int bit = of.bits - 1; bit >= 0; bit -= of.bits / 8) {
    sets[0].push_back(of(hay ^ std::uint64_t{1} << bit));
    if (sets[1].size() < 7) sets[1].push_back(of(hay ^ std::uint64_t{1} << (of.bits - 1 - bit)));
  }
  return {{"reduce.bits", 5, {of(hay)}, sets}, {"reduce.bits", 1, {of(hay)}}, {"reduce.bits", 1}};
}

using And = IntegerFold<std::bit_and<>, UINT64_MAX>;
using Or = IntegerFold<std::bit_or<>, 0>;

template <class Fold>
OperatorChecks checks_of_truth(InitEffect init,
                               std::span<const Values> values = values_for_comparing) {
  return {for_truth, values, init, compare_by<Fold>,
          [](const Case& /*c*/, const Symptoms& symptoms) {
            return symptoms.needs_length ? "view.size" : "reduce.truth";
          }};
}

template <class Fold>
OperatorChecks checks_of_bits(InitEffect init) {
  return {for_bits, values_for_comparing, init, compare_by<Fold>,
          [](const Case& /*c*/, const Symptoms& symptoms) {
            return symptoms.needs_length ? "view.size" : "reduce.bits";
          }};
}

}  // namespace

template <>
OperatorChecks define_checks<Op::any>() {
  return checks_of_truth<Or>(InitEffect::raises);
}
template <>
OperatorChecks define_checks<Op::all>() {
  return checks_of_truth<And>(InitEffect::lowers);
}
template <>
OperatorChecks define_checks<Op::count>() {
  return checks_of_truth<IntegerFold<std::plus<>, 0>>(InitEffect::none, values_for_adding);
}
template <>
OperatorChecks define_checks<Op::bit_and>() {
  return checks_of_bits<And>(InitEffect::lowers);
}
template <>
OperatorChecks define_checks<Op::bit_or>() {
  return checks_of_bits<Or>(InitEffect::raises);
}
template <>
OperatorChecks define_checks<Op::bit_xor>() {
  return checks_of_bits<IntegerFold<std::bit_xor<>, 0>>(InitEffect::counted);
}

}  // namespace flipfold::conformance
