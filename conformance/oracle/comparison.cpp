#include "oracle/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cstring>

#include "oracle/clause.hpp"

namespace flipfold::conformance {
namespace {

bool bears_on(const std::string& difference, const Case& c) {
  if (!c.op || c.user || c.exact) return false;
  const std::string& clause = named_differences().at(difference);
  const detail::OperatorFacts& op = detail::facts(*c.op);
  const bool adds =
      detail::facts(op.combine).identity_is_minus_zero && op.result != detail::ResultRule::tally;
  const bool compares = !op.takes_empty;
  if (clause == "reduce.variance.divisor") return c.correction > 0;
  return clause == "reduce.sum.zero" ? adds : compares && !clause.starts_with("dims.");
}

std::string describe(const Allowed& allowed, Element element) {
  if (allowed.tolerance != 0) {
    const bool has_floor = allowed.floor > allowed.value - allowed.tolerance;
    return fmt::format("{:.17g} within {:.3g}{}", allowed.value, allowed.tolerance,
                       has_floor ? fmt::format(", and at least {:.3g}", allowed.floor) : "");
  }
  if (std::isnan(allowed.value) && !allowed.any_nan) return "the positive NaN with no payload";
  const bool is_integer = !is_float(element.dtype) && !is_complex(element.dtype);
  return is_integer ? fmt::format("{:.0f}", allowed.value)
                    : fmt::format("{}", static_cast<double>(allowed.value));
}

}  // namespace

std::vector<Convention> conventions_for(const Case& c, const Differences& declared,
                                        bool has_subnormals) {
  Differences bearing;
  for (const auto& [difference, clause] : named_differences()) {
    if (std::count(declared.begin(), declared.end(), difference) != 0 && bears_on(difference, c))
      bearing.push_back(difference);
  }
  std::vector<Convention> conventions;
  for (const bool flushes : {false, true}) {
    for (int size = 0; size <= std::ssize(bearing) && !(flushes && has_subnormals); ++size) {
      for (unsigned set = 0; set < 1U << bearing.size(); ++set) {
        if (std::popcount(set) != size) continue;
        conventions.push_back({{}, flushes});
        for (std::size_t i = 0; i < bearing.size(); ++i) {
          if ((set >> i & 1U) != 0) conventions.back().differences.push_back(bearing[i]);
        }
      }
    }
  }
  return conventions;
}

WrongOutput wrong_output(std::int64_t position, const Allowed& allowed, Element element) {
  return {position, describe(allowed, element), allowed.tolerance > DBL_MIN};
}

Comparison compare_bytes(const Memory& wanted, const Memory& after) {
  Comparison comparison{.could_fail = true};
  const auto compare = [&](const Place& out, bool is_index) {
    out.for_each([&](std::int64_t position, std::int64_t byte) {
      const std::byte* const due = wanted.at(out, byte);
      if (!comparison.wrong && std::memcmp(after.at(out, byte), due, out.element.size) != 0)
        comparison.wrong = {position, format_literal(due, out.element, true), false, is_index};
    });
  };
  compare(after.destination, false);
  if (after.indices) compare(*after.indices, true);
  return comparison;
}

Comparison compare_by_oracle(const Case& c, const Memory& before, const Memory& after,
                             std::span<const Convention> conventions) {
  std::vector<std::optional<Expectation>> expectations(conventions.size());
  const auto expected = [&](std::size_t i) -> const Expectation& {
    std::optional<Expectation>& known = expectations[i];
    return known ? *known : known.emplace(expect(c, before, INT32_MAX, conventions[i].differences));
  };
  if (!c.op || c.user) return compare_bytes(expected(0).memory, after);

  // A call that the spec refuses can be valid under a convention.
  std::size_t first = 0;
  while (!expected(first).refused.empty()) ++first;
  Comparison comparison{.convention = first,
                        .could_fail = element_count(after.destination.shape) == 0};
  const auto compare = [&](const Place& out, std::vector<Allowed> Expectation::* outputs) {
    const int parts = is_complex(out.element.dtype) ? 2 : 1;
    out.for_each([&](std::int64_t position, std::int64_t byte) {
      for (int part = 0; part < parts && !comparison.wrong; ++part) {
        const auto allows = [&](std::size_t i) {
          if (!expected(i).refused.empty()) return false;
          const Allowed& allowed = (expected(i).*outputs)[position * parts + part];
          const bool flushes =
              conventions[i].flushes_subnormals && outputs == &Expectation::outputs;
          return accepts(allowed.widened(flushes ? expected(i).flush_allowance : 0),
                         after.at(out, byte), out.element, part);
        };
        std::size_t needed = first;
        while (needed < conventions.size() && !allows(needed)) ++needed;
        const Allowed& due = (expected(first).*outputs)[position * parts + part];
        comparison.could_fail |= !std::isinf(due.tolerance);
        if (needed == conventions.size()) {
          comparison.wrong = wrong_output(position, due, out.element);
          comparison.wrong->is_index = outputs == &Expectation::indices;
        } else {
          comparison.convention = std::max(comparison.convention, needed);
        }
      }
    });
  };
  compare(after.destination, &Expectation::outputs);
  if (after.indices) compare(*after.indices, &Expectation::indices);
  return comparison;
}

}  // namespace flipfold::conformance
