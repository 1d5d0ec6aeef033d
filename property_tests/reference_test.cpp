// The Highway reference against the oracle, on each SIMD target and at 1, 2 and 3 threads.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "cpu/cpu_backend.hpp"
#include "generators/family.hpp"
#include "generators/rng.hpp"
#include "partial_sums.hpp"
#include "plan_census.hpp"
#include "property.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

namespace cpu = detail::cpu;

class Reference : public ::testing::TestWithParam<std::tuple<std::string, int>> {
 protected:
  static Trial agrees_with_oracle(Target& target) {
    return [&target](Case c) {
      c.threads = std::get<1>(GetParam());
      return judge(target, c, INT64_MAX);
    };
  }

 private:
  cpu::ScopedSimdTarget simd_{std::get<0>(GetParam())};
};

// With the thresholds lowered, small arrays take the threaded and the streaming paths too.
TEST_P(Reference, AgreesWithTheOracle) {
  const auto census = std::make_shared<PlanCensus>(
      Device(cpu::make_backend({.bytes_per_thread = 64, .streaming_bytes = 4096})));
  DeviceTarget target("cpu", Device(census));
  check_property({"reverse.dims", "reduce.sum", "view.strides", "view.gaps", "type.numbers"},
                 target, {.focus = {.invalid = 2}, .families = 1500, .cases_per_family = 2},
                 agrees_with_oracle(target));
  check_property(
      {"view.rank"}, target,
      {.focus = {.min_rank = 7, .max_rank = 32, .max_elements = 3000}, .seed = 1, .families = 100},
      agrees_with_oracle(target));
  census->expect_every_kind();
}

TEST_P(Reference, AgreesWithTheOracleOnLongArrays) {
  DeviceTarget target("cpu", Device::cpu());
  check_property({"view.size", "float.sum.bound"}, target,
                 {.focus = {.min_rank = 1, .max_rank = 4, .max_elements = 700'000}, .families = 60},
                 agrees_with_oracle(target));
}

// Random shapes are seldom long on the outside and short within, which is what is interleaved; and
// seldom have more than a tile of outputs that lie across their destination.
TEST_P(Reference, AgreesWithTheOracleOnEverySetOfDimsOfAwkwardLayouts) {
  constexpr std::array calls{"sum i16 values=whole init=3",
                             "argmax u8 values=ties",
                             "minmax f16",
                             "mean f32 values=whole",
                             "argmin f64 values=special",
                             "any i32 values=zeros plant=77:1",
                             "sum c64 values=whole init=1+2j"};
  constexpr std::array layouts{"[130,3,5,7]",
                               "[3,140,2,3] strides=1200,8,4,1",
                               "[17,1500,3]",
                               "[17,2100] strides=4300,2",
                               "[129,5,4,3] strides=-75,15,-3,1",
                               "[3,70,2,65] strides=1,3,210,420",
                               "[600,3,9] strides=1,600,1800",
                               "[2,16,700] strides=11200,1,16",
                               "[300,2,5,11] strides=1,300,600,3000"};
  DeviceTarget target("cpu",
                      Device(cpu::make_backend({.bytes_per_thread = 64, .streaming_bytes = 64})));
  std::size_t turn = std::get<1>(GetParam());
  for (const std::string layout : layouts) {
    const unsigned sets = 1U << parse_case("sum f32" + layout).shape.size();
    for (unsigned set = 1; set < 2 * sets; ++set) {
      std::string line = calls[turn++ % calls.size()];
      line.insert(std::min(line.find(' ', line.find(' ') + 1), line.size()), layout);
      Case c = parse_case(line);
      c.dims.emplace();
      for (std::int64_t d = 0; d < std::ssize(c.shape); ++d) {
        if ((set >> d & 1U) != 0) c.dims->push_back(d);
      }
      const Judgement judgement = agrees_with_oracle(target)(c);
      EXPECT_EQ(judgement.verdict, Verdict::pass) << to_string(c) << ": " << judgement.detail;
    }
  }
}

// The kernels for pixels, stepped rows and searched rows each start at some length of row.
TEST_P(Reference, AgreesWithTheOracleOnRowsOfEveryLength) {
  DeviceTarget target("cpu", Device(cpu::make_backend({.streaming_bytes = 1024})));
  const auto check = [&](const std::string& line) {
    const Judgement judgement = agrees_with_oracle(target)(parse_case(line));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << line << ": " << judgement.detail;
  };
  // Each count of threads takes a third of the lengths.
  for (int n = std::get<1>(GetParam()); n < 420; n += 3) {
    const int cell = 3 + n % 13;
    const int step = 2 + n / 3 % 3;
    const std::string type = std::array{"u8", "f16", "i32", "f64"}[n % 4];
    for (const char* const dims : {"1", "2", "1 inplace", "2 inplace"}) {
      check(fmt::format("reverse u8[2,{},{}] dims={}", n, cell, dims));
      check(fmt::format("reverse {}[2,{},3] dims={}", type, n, dims));
    }
    for (const int dim : {0, 1})
      check(fmt::format("reverse {}[2,{}] dims={} strides={},{}", type, n, dim, n * step, step));
    check(fmt::format("argmax {}[5,{}] dims=1 values=ties", type, 5 * n - 4));
    check(fmt::format("argmin {}[6,{}] dims=1 values=special", type, n));
  }
}

// A row is cut where lines of the destination start, and only its ends go through a stage.
TEST_P(Reference, AgreesWithTheOracleOnStreamedRowsAtAnyOffset) {
  DeviceTarget target("cpu",
                      Device(cpu::make_backend({.bytes_per_thread = 64, .streaming_bytes = 1})));
  Rng rng(std::get<1>(GetParam()));
  for (const int size : {1, 2, 4, 8, 16}) {
    for (const int bytes : {64, 192, 528, 1024, 1552, 2048, 3088}) {
      for (const char* const dims : {"0", "1", "2"}) {
        const std::string line = fmt::format(
            "reverse bytes{}[11,{},{}] dims={} out_offset={} tight", size / std::min(size, 2),
            bytes / size, std::min(size, 2), dims, rng.pick<std::int64_t>({0, rng.between(1, 63)}));
        const Judgement judgement = agrees_with_oracle(target)(parse_case(line));
        EXPECT_EQ(judgement.verdict, Verdict::pass) << line << ": " << judgement.detail;
      }
    }
  }
}

// Tiles, blocks and strips each end at some extent, and a line of the destination starts anywhere.
TEST_P(Reference, AgreesWithTheOracleOnCopiesIntoAnotherOrder) {
  Rng rng(std::get<1>(GetParam()));
  for (const std::int64_t streaming_bytes : {1, 1 << 30}) {
    DeviceTarget target(
        "cpu",
        Device(cpu::make_backend({.bytes_per_thread = 64, .streaming_bytes = streaming_bytes})));
    for (const int size : {1, 2, 3, 4, 6, 8, 12}) {
      for (const auto& [rows, cells] :
           {std::pair{rng.between(1100, 1300) / size, rng.between(40, 70)},
            {rng.between(2, 40), rng.between(1100, 1300) / size},
            {rng.between(2, 5), rng.between(4500, 6000) / size},
            {rng.between(4500, 6000) / size, rng.between(2, 5)}}) {
        const std::string line = fmt::format(
            "reverse bytes{}[{},{}] dims={} strides=1,{} out_strides={},1 out_offset={} tight",
            size, rows, cells, rng.pick({"none", "0", "1", "0,1"}), rows,
            cells + rng.pick({0, 0, 3}), rng.between(0, 63));
        const Judgement judgement = agrees_with_oracle(target)(parse_case(line));
        EXPECT_EQ(judgement.verdict, Verdict::pass) << line << ": " << judgement.detail;
      }
    }
  }
}

TEST_P(Reference, AgreesWithTheOracleOnSelections) {
  DeviceTarget target("cpu", Device(cpu::make_backend({.bytes_per_thread = 64})));
  const auto check = [&](std::uint64_t seed, int families, const Focus& focus) {
    check_property({"select.where", "select.nan", "select.nothing", "select.weights",
                    "select.segments", "reduce.indices", "exact.mean"},
                   target, {focus, seed, families, 2}, agrees_with_oracle(target));
  };
  check(0, 250, selections({.max_elements = 6000, .invalid = 2}));
  check(1, 8, selections({.min_rank = 1, .max_rank = 3, .max_elements = 200'000}));
  check(2, 40, exact_sums(selections({.ops = {Op::sum, Op::mean}, .max_elements = 4000})));
}

TEST_P(Reference, SumsExactlyAsMpfrDoes) {
  const auto census =
      std::make_shared<PlanCensus>(Device(cpu::make_backend({.bytes_per_thread = 64})));
  DeviceTarget target("cpu", Device(census));
  check_property(
      {"exact.rounding", "exact.special"}, target,
      {.focus = exact_sums({.max_elements = 6000}), .families = 500, .cases_per_family = 2},
      agrees_with_oracle(target));
  check_property({"exact.rounding"}, target,
                 {.focus = exact_sums({.min_rank = 1, .max_rank = 3, .max_elements = 200'000}),
                  .seed = 1,
                  .families = 30},
                 agrees_with_oracle(target));
  census->expect_every_reduction();
}

TEST_P(Reference, SumsInPartsAsItDoesAtOnce) {
  const Device device(cpu::make_backend({.bytes_per_thread = 64}));
  const DeviceTarget target("cpu", device);
  const auto check = [&](std::uint64_t seed, int families, Focus focus) {
    focus.ops = {Op::sum, Op::sum, Op::mean};
    focus.where = focus.skip_nan = 15;
    check_property({"exact.rounding", "exact.special", "exact.mean"}, target,
                   {exact_sums(focus), seed, families, 2},
                   [&](const Case& c) { return judge_in_parts(device, c); });
  };
  check(0, 150, {.max_elements = 6000});
  check(1, 20, {.min_rank = 1, .max_rank = 3, .max_elements = 200'000});
}

TEST_P(Reference, GivesAnOutputTheSameBitsInAnyBatch) {
  DeviceTarget target("cpu", Device(cpu::make_backend({.bytes_per_thread = 64})));
  const auto check = [&](std::uint64_t seed, int families, const Focus& focus) {
    check_property({"call.batch_invariant"}, target, {focus, seed, families, 2},
                   [&](const Case& c) { return judge(target, c); });
  };
  check(0, 200, in_any_batch({.max_elements = 6000}));
  check(1, 100, selections(in_any_batch({.max_elements = 6000})));
  check(2, 15, in_any_batch({.max_rank = 3, .max_elements = 600'000}));
  check(3, 10, selections(in_any_batch({.max_rank = 2, .max_elements = 600'000})));
  for (const std::string line :
       {"sum f32[1300001] threads=3", "var f32[3,200001] dims=1 threads=2 where=random",
        "mean f64[140001,5] dims=0 weights=positive", "sum f32[7,3,30001] dims=0,2",
        "norm f64[400000] segments=5,9,9,150000,150100/4,399999",
        "sum f32[99,4] dims=1 values=special",
        "logsumexp f32[150000,3] dims=0 segments=0,70001,150000"}) {
    const Judgement judgement = judge(target, parse_case(line + " batch_invariant tight"));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << line << ": " << judgement.detail;
  }
}

// No SIMD target has a hand in these.
using PortableReference = Reference;

TEST_P(PortableReference, FoldsAUsersOperatorAsTheOracleDoes) {
  using enum UserOperator;
  DeviceTarget target("cpu", Device(cpu::make_backend({.bytes_per_thread = 64})));
  check_property({"custom.order", "custom.commutative", "custom.map", "custom.init", "custom.size"},
                 target,
                 {.focus = user_operators({affine, affine, tally, paired, finished}, {}),
                  .families = 200,
                  .cases_per_family = 2},
                 agrees_with_oracle(target));
  check_property(
      {"group.reduce", "group.joint", "group.scratch"}, target,
      {.focus = user_operators({affine}, {.group = GroupChoice::any}), .seed = 1, .families = 10},
      agrees_with_oracle(target));
}

std::string name_of(const ::testing::TestParamInfo<Reference::ParamType>& test) {
  return std::get<0>(test.param) + "_threads_" + std::to_string(std::get<1>(test.param));
}

INSTANTIATE_TEST_SUITE_P(On, Reference,
                         ::testing::Combine(::testing::ValuesIn(cpu::simd_targets()),
                                            ::testing::Values(1, 2, 3)),
                         name_of);
INSTANTIATE_TEST_SUITE_P(On, PortableReference,
                         ::testing::Combine(::testing::Values(cpu::simd_targets().front()),
                                            ::testing::Values(1, 2, 3)),
                         name_of);

}  // namespace
}  // namespace flipfold::conformance
