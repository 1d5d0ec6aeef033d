// The loops that judge large cases against the oracle: they must accept the same answers, and
// refuse the same.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "generators/family.hpp"
#include "generators/kernel_cases.hpp"
#include "generators/rng.hpp"
#include "judge/loops.hpp"
#include "oracle/clause.hpp"
#include "property.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

/// Changes one output by as little as its last bit, or by as much as its sign.
void spoil_an_output(Memory& after, Rng& rng) {
  const Place& out = after.indices && rng.chance(0.5) ? *after.indices : after.destination;
  if (element_count(out.shape) == 0) return;
  const std::int64_t bits = 8 * out.element.size;
  const std::int64_t bit =
      rng.pick<std::int64_t>({0, 1, bits - 1, bits - 1, rng.between(0, bits - 1)});
  const std::int64_t byte = out.locate(rng.between(0, element_count(out.shape) - 1));
  *after.at(out, byte + bit / 8) ^= static_cast<std::byte>(1 << bit % 8);
}

/// Writes what the oracle gives under a convention, for a result whose outputs are numbers.
void follow(const Convention& convention, const Case& c, const Memory& before, Memory& after) {
  const Place& out = after.destination;
  if (!c.op || c.user || is_complex(out.element.dtype)) return;
  const Expectation expected = expect(c, before, INT32_MAX, convention.differences);
  out.for_each([&](std::int64_t position, std::int64_t byte) {
    const long double value = expected.outputs[position].value;
    if (is_float(out.element.dtype))
      store_float(after.at(out, byte), static_cast<double>(value), out.element.dtype);
    if (c.op == Op::argmin || c.op == Op::argmax)
      *reinterpret_cast<std::int64_t*>(after.at(out, byte)) = static_cast<std::int64_t>(value);
  });
}

class Loops : public ::testing::Test {
 protected:
  Judgement agree(const Case& c) {
    if (!has_loops(c) || !invalid_arguments(c, INT32_MAX).empty()) return {};
    Rng rng = Rng(0).fork(to_string(c));
    Differences declared;
    for (const auto& [difference, clause] : named_differences()) {
      if (rng.chance(0.25)) declared.push_back(difference);
    }
    const std::vector<Convention> conventions = conventions_for(c, declared, rng.chance(0.8));
    const Memory before = make_memory(c);
    Memory right;
    reference.run(c, before, right);
    for (int attempt = 0; attempt < 4; ++attempt) {
      Memory after = right;
      if (attempt >= 2) follow(rng.pick(conventions), c, before, after);
      if (attempt % 2 == 1) spoil_an_output(after, rng);
      const Comparison due = compare_by_oracle(c, before, after, conventions);
      const Comparison got = compare_by_loops(c, before, after, conventions);
      const auto summary = [](const Comparison& one) {
        return one.wrong             ? std::string("wrong")
               : one.convention != 0 ? "differs"
               : one.could_fail      ? "right"
                                     : "not judged";
      };
      ++outcomes[summary(due)];
      if (summary(got) != summary(due)) {
        return {Verdict::fail,
                fmt::format("attempt {} with {}: {} by the loops, and {} by the oracle", attempt,
                            fmt::join(declared, ","), summary(got), summary(due))};
      }
    }
    return {};
  }

  DeviceTarget reference{"cpu", Device::cpu()};
  std::map<std::string, int> outcomes;
};

TEST_F(Loops, AgreeWithTheOracleOnRandomCases) {
  check_property(
      {"view.size", "view.strides", "float.sum.bound"}, reference,
      {.focus = {.max_elements = 3000, .knobs = 0}, .families = 4000, .cases_per_family = 2},
      [&](const Case& c) { return agree(c); });
  for (const char* const outcome : {"right", "wrong", "differs", "not judged"})
    EXPECT_GT(outcomes[outcome], 0) << outcome;
}

TEST_F(Loops, AgreeWithTheOracleOnSelections) {
  const int max_elements = effort() < 25 ? 400 : 2500;  // The oracle is slow under a sanitizer.
  check_property({"select.where", "select.nan", "select.weights", "select.segments"}, reference,
                 {.focus = selections({.max_elements = max_elements, .knobs = 0}),
                  .families = std::max(1000, 30'000 / effort()),  // Fewer miss an outcome.
                  .cases_per_family = 2},
                 [&](const Case& c) { return agree(c); });
  for (const char* const outcome : {"right", "wrong", "differs", "not judged"})
    EXPECT_GT(outcomes[outcome], 0) << outcome;
}

// Only rows this long have runs that are known from the cycle, and not read.
TEST_F(Loops, AgreeWithTheOracleOnLongCyclesWithNeedles) {
  for (const char* const call :
       {"sum i16", "sum f32", "sum c128", "mean f16", "prod f64", "prod u8", "minmax i64",
        "argmin f32", "argmax u8", "count f16", "all i32", "bit_xor u16", "logsumexp f32",
        "logsumexp i16", "var f32", "mean_var i16", "std f64", "norm f32"}) {
    for (const char* const layout :
         {"[9001]", "[7200,2] dims=0 strides=-1,7300", "[2,3,4200] dims=0,2"}) {
      for (const ClauseCase& one :
           with_each_kind_of_data(parse_case(std::string(call) + layout), 1, Rng(0))) {
        if (!is_sampled(one.call)) continue;
        const Judgement judgement = agree(one.call);
        EXPECT_EQ(judgement.verdict, Verdict::pass)
            << to_string(one.call) << ": " << judgement.detail;
      }
    }
  }
}

TEST_F(Loops, AgreeWithTheOracleOnEachKernelsCases) {
  for (const std::optional<Op>& op : all_ops()) {
    for (const Kernel& kernel : declared_kernels(op, reference.declaration().supports)) {
      const Budget budget{
          .seconds = 0.012, .seconds_per_call = 1e-3, .largest = 1 << 10, .least_cases = 6};
      for (ClauseCase& one : kernel_cases(kernel, budget, Rng(0))) {
        one.call.block_size.reset();
        if (element_count(one.call.shape) > 5000 || !is_sampled(one.call)) continue;
        const Judgement judgement = agree(one.call);
        EXPECT_EQ(judgement.verdict, Verdict::pass)
            << to_string(one.call) << ": " << judgement.detail;
      }
    }
  }
  EXPECT_GT(outcomes["wrong"], 10 * std::min(effort(), 100));
}

}  // namespace
}  // namespace flipfold::conformance
