#include "generators/data_kinds.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace flipfold::conformance {
namespace {

using Kinds = std::vector<DataKind>;

/// Past this many elements, data that is slow to draw or to add is left out.
constexpr std::int64_t few_elements = 1 << 16;

/// Literals of an integer type.
struct IntegerType {
  explicit IntegerType(DType type) : bits(8 * size_of(type)), has_sign(is_signed(type)) {}

  std::string operator()(std::uint64_t word) const {
    const std::uint64_t high = word << (64 - bits);
    return has_sign ? std::to_string(static_cast<std::int64_t>(high) >> (64 - bits))
                    : std::to_string(high >> (64 - bits));
  }
  Literals operator()(std::initializer_list<std::uint64_t> words) const {
    Literals literals;
    for (const std::uint64_t word : words) literals.push_back((*this)(word));
    return literals;
  }

  int bits;
  bool has_sign;
  std::uint64_t top_bit = std::uint64_t{1} << (bits - 1);
  std::uint64_t middle_bit = std::uint64_t{1} << bits / 2;
  std::uint64_t lowest = has_sign ? top_bit : 0;
  std::uint64_t highest = lowest - 1;
};

/// Literals of a float type, or of a complex one's parts.
struct FloatType {
  explicit FloatType(DType type) {
    if (type == DType::f16) *this = {"1.001", "65504", "6e-8", "1000"};
    if (type == DType::bf16) *this = {"1.01", "3.38e38", "1e-40", "1e30"};
    if (type == DType::f64 || type == DType::c128)
      *this = {"1.0000000000000002", "1.7976931348623157e308", "5e-324", "1e290"};
  }
  FloatType(const char* next, const char* most, const char* least, const char* large)
      : next_after_one(next), largest(most), subnormal(least), huge(large) {}

  std::string next_after_one = "1.0000001";
  std::string largest = "3.4028234e38";
  std::string subnormal = "1e-45";
  std::string huge = "1e28";  ///< Many of these still have a finite sum.
};

std::string negated(const std::string& x) { return x.starts_with('-') ? x.substr(1) : "-" + x; }

Kinds for_reverse(const Case& c) {
  const DType type = c.element.dtype;
  Kinds kinds{{.clause = "view.size", .weight = 4, .values = Values::bits}};
  if (!is_float(type) && !is_complex(type)) return kinds;
  // A signalling NaN in each part, which any arithmetic would change.
  std::string payload = "0x";
  while (std::ssize(payload) < 2 + 2 * c.element.size)
    payload += type == DType::f16                         ? "7c01"
               : type == DType::bf16                      ? "7f81"
               : type == DType::f32 || type == DType::c64 ? "7f800001"
                                                          : "7ff0000000000001";
  kinds.insert(kinds.begin(), {"reverse.bits", 2, {payload, "-nan", "-0", "inf", "0x1", "1", "2"}});
  return kinds;
}

Kinds for_integer_sum(const Case& c) {
  if (c.element.dtype == DType::boolean)
    return {{"view.size", 2, {"1"}},
            {"view.size", 1, {"1", "1", "0"}},
            {"type.bool", 1, {"1", "2", "128", "255"}}};
  const IntegerType of(c.element.dtype);
  Kinds kinds{
      {"reduce.integer.wrap", 3, of({of.highest, of.highest - 1, of.highest - 2, of.highest - 6})},
      {"view.size", 2}};
  kinds[0].needles = {of({of.lowest, 1})};
  if (of.has_sign) {
    kinds[0].hay.emplace_back("-1");
    kinds.push_back({"reduce.integer.wrap", 1, of({of.lowest, of.lowest + 1, of.lowest + 3})});
  }
  return kinds;
}

/// A sum or a mean that is worked in floats, of any type.
Kinds for_float_sum(const Case& c, std::int64_t terms) {
  const DType type = c.element.dtype;
  const bool is_mean = c.op == Op::mean;
  const std::string_view bound = is_mean ? "float.mean.bound" : "float.sum.bound";
  const std::string_view exactly = is_mean ? "reduce.mean" : "float.sum.whole";
  const bool is_real = is_float(type) || is_complex(type);
  if (type == DType::boolean)
    return {{bound, 1, {"1"}},
            {exactly, 1, {"0"}, {{"1", "1", "1"}}},
            {"type.bool", 1, {"0", "2", "255"}}};

  // A sum of whole numbers is exact only while their magnitudes are few, so zeros thin them out.
  Literals whole{"1", "2", "3"};
  if (terms > 1 << 22) {
    whole = {"1"};
    whole.resize(static_cast<std::size_t>(std::min<std::int64_t>(terms >> 22, 30)), "0");
  }
  Kinds kinds{{exactly, 2, whole, {{"5", "7"}}, {}, is_real || is_signed(type)},
              {"view.size", is_mean ? 3 : 1, {"0"}, {{"1", "2", "4", "8", "16", "32"}}},
              {bound, 1}};
  if (!is_real) {
    const IntegerType of(type);
    kinds.insert(
        kinds.begin(),
        {bound, 1, {"0"}, {of({of.highest, of.highest / 2, of.highest / 4, of.highest / 8})}});
    kinds.insert(kinds.begin() + 1, {bound, 3, of({of.highest, of.highest - 1, of.highest - 6})});
    return kinds;
  }

  const FloatType of(type);
  // An f16 result must not overflow, or any large total would do.
  const bool must_be_small =
      destination_element(c).dtype == DType::f16 && !is_mean && terms > 1 << 15;
  kinds.insert(kinds.end(),
               {{bound, 2, {must_be_small ? "0.0009" : "0.1"}},
                {bound, 1,
                 must_be_small ? Literals{"0.0003", "0.0007"}
                               : Literals{"1", of.next_after_one, "1.3", "1.7"}},
                {"float.special", 1, {"1", "-1"}, {{"nan"}, {"inf"}, {"-inf"}, {"inf", "-inf"}}}});
  kinds.insert(
      is_mean ? kinds.end() : kinds.begin(),
      {is_mean ? "reduce.mean" : "reduce.sum.zero", 1, {"-0"}, {{"1", "2", "4", "8"}, {}}});
  // Equal terms show a running total, and needles that weigh as much as a thirtieth of them show a
  // lost one.
  const double hay = must_be_small ? 0.0009 : 0.1;
  const double weight =
      std::min(hay * static_cast<double>(terms) / 30 + 1, type == DType::f16 ? 15000 : HUGE_VAL);
  Literals needles;
  for (const double factor : {1.0, 1.5, 2.0, 4.0})
    needles.push_back(
        fmt::format("{:.3g}", factor * (c.map == Map::square ? std::sqrt(weight) / 4 : weight)));
  kinds.insert(kinds.begin(), {bound, 1, {fmt::format("{}", hay)}, {needles}});
  if (c.map != Map::identity) std::swap(kinds[0], kinds[is_mean ? 2 : 3]);
  if (c.element.size == 2)
    kinds.push_back({"reduce.half", 2, {"0"}, {{"60000", "60000", "-60000", "-59904"}}});
  if (element_count(c.shape) <= few_elements && c.map != Map::square)
    kinds.insert(kinds.end(),
                 {{"device.subnormals", 1, {of.subnormal, "0"}}, {bound, 1, {of.huge, "1"}}});
  return kinds;
}

/// Gives the real data an imaginary part, and lets each needle stand in either part.
void make_complex(Kinds& kinds) {
  const auto with_part = [](const std::string& real, const std::string& imaginary) {
    return real + (imaginary.starts_with('-') ? "" : "+") + imaginary + "j";
  };
  for (DataKind& kind : kinds) {
    if (std::exchange(kind.cancels, false)) kind.hay.push_back(negated(kind.hay[0]));
    const Literals parts = kind.hay;
    for (std::size_t i = 0; i < parts.size(); ++i)
      kind.hay[i] = with_part(parts[i], parts[(i + 1) % parts.size()]);
    for (std::size_t set = kind.needles.size(); set-- > 0;) {
      Literals imaginary;
      for (const std::string& x : kind.needles[set]) imaginary.push_back(with_part("0", x));
      kind.needles.push_back(imaginary);
    }
  }
}

Kinds for_exact_sum(const Case& c) {
  const FloatType of(c.element.dtype);
  const std::string& most = of.largest;
  return {{.clause = "exact.rounding", .weight = 3, .values = Values::spread},
          {"exact.rounding", 1},
          {"exact.rounding", 2, {"0.1", "0.3"}, {{most, of.huge, negated(of.huge), negated(most)}}},
          {"exact.special", 1, {"-0"}, {{"nan"}, {"inf"}, {"inf", "-inf"}, {"0"}, {}}}};
}

Kinds for_product(const Case& c, std::int64_t terms) {
  const DType type = c.element.dtype;
  if (type == DType::boolean)
    return {{"view.size", 3, {"1"}, {{"0"}, {"0"}, {}}},
            {"type.bool", 1, {"1", "2", "128"}, {{"0"}, {}}}};
  if (!is_float(destination_element(c).dtype)) {
    const IntegerType of(type);
    // Odd factors never make 0, so each of them matters.
    return {{"reduce.integer.wrap", 4, of({3, 5, 11, 101, of.highest - 2, of.top_bit + 3})},
            {"reduce.sum", 1, {"1"}, {{"0"}, {"2", "3", "6"}, of({of.top_bit, 3})}}};
  }
  if (!is_float(type))
    return {{"reduce.sum", 1, {"1", is_signed(type) ? "-1" : "1"}, {{"3", "5", "7"}, {"0"}}}};
  // A long product has so wide a tolerance that only a lost small factor leaves it.
  Kinds kinds{{"reduce.sum", 4, {"1", "-1"}, {{"0.125", "0.25", "0.1875"}}},
              {"float.special", 1, {"1", "-1"}, {{"nan"}, {"inf"}, {"-0"}, {"0", "inf"}}},
              {"float.prod.bound", 1, {"1"}, {{"60000", "60000", "0.0001", "0.0001"}}}};
  const int digits = type == DType::f64   ? 53
                     : type == DType::f32 ? 24
                     : type == DType::f16 ? 11
                                          : 8;
  // As far from 1 as lets the product stay in range.
  const double step = std::ldexp(1.0, -std::ilogb(static_cast<double>(terms) + 8));
  if (std::ldexp(step, digits - 1) >= 1)
    kinds.push_back(
        {"float.prod.bound", 2, {fmt::format("{}", 1 + step), fmt::format("{}", -1 - 2 * step)}});
  if (terms <= 4000) kinds.push_back({.clause = "float.prod.bound", .values = Values::factors});
  return kinds;
}

/// The data is written for the greatest term, and negated if the least is wanted.
Kinds for_extreme_float(const Case& c, bool least, std::string_view clause) {
  const FloatType of(c.element.dtype);
  const bool gives_position = clause == "reduce.arg";
  const Literals negatives{negated(of.next_after_one), "-2", "-3", "-60000"};
  const Literals second = gives_position ? Literals{"-1", "-1", "-1"} : Literals{"nan"};
  Kinds kinds{{clause, 1, negatives, {{"-1"}, second, {"nan"}, {"-0", "0", "-0"}}},
              {gives_position ? clause : "reduce.extreme.zero",
               1,
               {"-0"},
               {{"0"}, {gives_position ? "nan" : "0"}}},
              {clause, 1, {"-inf"}, {{negated(of.largest)}, {}, {}}},
              {clause, 2, negatives, {{"-1"}}},
              {clause, 1, {"1", "-2", "0.5"}, {{of.next_after_one}, {"inf"}, {of.largest}}},
              {gives_position ? clause : "reduce.extreme.nan",
               2,
               {"1", "-1", "inf"},
               {{"nan"}, {"-nan"}, {"nan", "nan"}}},
              {clause, 1}};
  if (gives_position) kinds.push_back({clause, 2, {"1", "-2"}, {{"3", "3"}, {"3", "3", "3"}}});
  if (element_count(c.shape) <= few_elements)
    kinds.push_back({"device.subnormals", 1, {"0"}, {{of.subnormal}}});
  for (DataKind& kind : least ? std::span(kinds) : std::span<DataKind>()) {
    std::transform(kind.hay.begin(), kind.hay.end(), kind.hay.begin(), negated);
    for (Literals& set : kind.needles) std::transform(set.begin(), set.end(), set.begin(), negated);
  }
  return kinds;
}

Kinds for_extreme_integer(const Case& c, bool least, std::string_view clause) {
  if (c.element.dtype == DType::boolean) {
    const std::string hay = least ? "1" : "0";
    const std::string needle = least ? "0" : "1";
    return {{clause, 4, {hay}, {{needle}, {needle, needle, needle}, {needle}, {}}},
            {"type.bool",
             1,
             least ? Literals{"1", "2", "128"} : Literals{"0"},
             {{least ? "0" : "2", least ? "0" : "255"}, {}}}};
  }
  const IntegerType type(c.element.dtype);
  // Flipping every bit turns the order round, with or without a sign.
  const auto of = [&](std::initializer_list<std::uint64_t> words) {
    Literals literals;
    for (const std::uint64_t word : words) literals.push_back(type(least ? ~word : word));
    return literals;
  };
  const std::uint64_t low = type.lowest;
  const std::uint64_t half = low + type.top_bit;
  const std::uint64_t high = type.highest;
  // A double loses the last bits of these. With a sign they are negative, and without one the
  // needle alone has its top bit set.
  const std::uint64_t sharp = type.has_sign ? low + type.top_bit / 2 + 4 : half;
  const bool gives_position = clause == "reduce.arg";
  Kinds kinds{
      {clause,
       2,
       of({sharp - 1, sharp - 2, sharp - 3}),
       {of({sharp}), gives_position ? of({sharp, sharp, sharp}) : of({sharp}), of({high})}},
      {clause, 2, of({low + 1, low + 2, low + 3}), {of({low + 4})}},
      {clause, 1, of({low}), {of({low + 1}), {}, {}}},
      {clause, 2, of({high - 2, high - 3, high - 4}), {of({high - 1}), of({high})}},
      // These differ in their top bit, or in their upper half, and their low bits mislead.
      {clause, 2, of({half - 1, half - 2, half - 7}), {of({half}), of({half + type.middle_bit})}},
      {clause, 1}};
  if (gives_position)
    kinds.push_back(
        {clause, 2, of({half + 1, half + 2}), {of({half + 3, half + 3}), of({high, high, high})}});
  return kinds;
}

Kinds for_extreme(const Case& c, bool least, std::string_view clause) {
  const DType type = c.element.dtype;
  Kinds kinds = (is_float(type) ? for_extreme_float : for_extreme_integer)(c, least, clause);
  if (c.map == Map::identity || type == DType::boolean) return kinds;
  // The needle wins only if the map is applied once to each term, and to no padding.
  const std::string sign = is_unsigned(type) ? "" : "-";
  DataKind mapped{"reduce.map",
                  8,
                  {"5", sign + "6", "7"},
                  {{sign + (least ? "3" : "9")}, {}, {sign + (least ? "2" : "8")}}};
  if (c.map == Map::nonzero)
    mapped = {"reduce.map", 8, {least ? "5" : "0"}, {{least ? "0" : sign + "5"}, {}}};
  kinds.insert(kinds.begin(), mapped);
  return kinds;
}

Kinds for_truth(const Case& c) {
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
  Kinds kinds{{clause, 4, falses, alone(trues)},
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

Kinds for_bits(const Case& c) {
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

}  // namespace

std::vector<DataKind> data_kinds(const Case& c) {
  if (!c.op) return for_reverse(c);
  if (c.user)
    return {{c.user == UserOperator::affine  ? "custom.order"
             : c.user == UserOperator::tally ? "custom.commutative"
                                             : "custom.map"}};
  const std::int64_t terms = element_count(reduced_shape(c));
  const DType result = destination_element(c).dtype;
  switch (*c.op) {
    case Op::sum:
    case Op::mean: {
      if (!is_float(result) && !is_complex(result)) return for_integer_sum(c);
      Kinds kinds = c.exact ? for_exact_sum(c) : for_float_sum(c, terms);
      if (is_complex(result)) make_complex(kinds);
      return kinds;
    }
    case Op::prod: return for_product(c, terms);
    case Op::min:
    case Op::max: return for_extreme(c, c.op == Op::min, "reduce.extreme");
    case Op::minmax: {
      const std::array ends{for_extreme(c, false, "reduce.extreme"),
                            for_extreme(c, true, "reduce.extreme")};
      // Either end's kind shows a fault that both have, so they take turns.
      Kinds kinds;
      for (const std::size_t first : {0, 1}) {
        for (std::size_t i = 0; i < ends[0].size(); ++i) kinds.push_back(ends[(first + i) % 2][i]);
      }
      if (c.element.dtype != DType::boolean)
        kinds.push_back({"reduce.extreme", 2, {"3", "4", "5"}, {{"2", "6"}, {"6", "2"}}});
      return kinds;
    }
    case Op::argmin:
    case Op::argmax: return for_extreme(c, c.op == Op::argmin, "reduce.arg");
    case Op::any:
    case Op::all:
    case Op::count: return for_truth(c);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return for_bits(c);
  }
  return {};
}

}  // namespace flipfold::conformance
