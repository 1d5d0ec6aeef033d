// Devices against the reference. An OpenCL runtime compiles for half a second a kernel, so
// `Compiled` draws few families with many cases each. `Simulated` runs under Oclgrind, which
// compiles at once and runs slowly, and so draws many small ones. `Cuda` runs on a GPU or on the
// emulator.
#include <gtest/gtest.h>

#include "generators/edits.hpp"
#include "generators/family.hpp"
#include "judge/reference.hpp"
#include "parity/case_list.hpp"
#include "partial_sums.hpp"
#include "plan_census.hpp"
#include "property.hpp"
#include "targets/device_target.hpp"
#include "testing/devices.hpp"

namespace flipfold::conformance {
namespace {

using detail::device::Traits;

void expect_agreement(const Device& device, const Search& settings) {
  DeviceTarget target(device.info().id, device);
  check_property({"knobs.result", "reverse.dims", "reduce.sum", "view.strides", "view.gaps"},
                 target, settings,
                 [&](const Case& c) { return judge_by_reference(target, c, make_memory(c)); });
}

/// Few random families could miss a kind of plan, so each is also aimed at, with random knobs and
/// data. The extents are odd, and no multiple of any pack.
void expect_agreement_on_each_kind(const Device& device) {
  std::uint64_t seed = 0;
  DeviceTarget target(device.info().id, device);
  for (const char* const line :
       {"reverse f32[19,37] dims=0", "reverse u8[5,101,3] dims=1",
        "reverse u8[301,3] dims=1 inplace", "reverse i16[37,41] strides=1,37",
        "reverse f32[15,33] strides=70,2 inplace", "sum f32[3,1001] dims=1",
        "argmax i16[501,3] dims=1", "minmax f32[67,45] dims=0", "sum u8[1001,3] dims=0",
        "max f16[21,35] dims=1 strides=71,2"}) {
    check_property({"knobs.result"}, target,
                   {.focus = {.knobs = 100}, .seed = ++seed, .families = 1},
                   [&](const Case& drawn) {
                     Case c = parse_case(line);
                     c.items_per_thread = drawn.items_per_thread;
                     c.block_size = drawn.block_size;
                     c.seed = drawn.seed;
                     Judgement judgement = judge_by_reference(target, c, make_memory(c));
                     judgement.detail += "\n  in " + to_string(c);
                     return judgement;
                   });
  }
}

/// Exact and partial sums, batch invariance, selections, users' operators and the collectives, with
/// this many families of each.
void expect_agreement_on_features(const Device& device, std::int64_t max_elements, int families,
                                  int knobs = 70) {
  using enum UserOperator;
  DeviceTarget target(device.info().id, device);
  const auto check = [&](std::initializer_list<std::string_view> clauses, const Focus& focus) {
    check_property(clauses, target, {.focus = focus, .families = families, .cases_per_family = 3},
                   [&](const Case& c) { return judge_by_reference(target, c, make_memory(c)); });
  };
  const Focus focus{.min_rank = 1, .max_elements = max_elements, .knobs = knobs};
  check({"exact.rounding", "exact.special"}, exact_sums(focus));
  check({"select.where", "select.nan", "select.weights", "select.segments", "reduce.indices"},
        selections(focus));
  Focus means = selections(focus);
  means.ops = {Op::mean};
  check({"exact.mean"}, exact_sums(means));
  check({"call.batch_invariant"}, selections(in_any_batch(focus)));
  Focus in_parts = exact_sums(focus);
  in_parts.where = 20;
  check_property({"exact.rounding"}, target, {.focus = in_parts, .families = families},
                 [&](const Case& c) { return judge_in_parts(device, c); });
  check({"custom.order", "custom.commutative", "custom.map", "custom.init", "custom.size"},
        user_operators({affine, affine, tally, paired, finished}, focus));
  if (knobs < 70) return;
  check({"group.reduce", "group.joint", "group.scratch"},
        user_operators({affine}, {.max_elements = max_elements / 4, .group = GroupChoice::any}));
}

void as_a_gpu(Traits& traits) { traits.defaults = detail::device::gpu_defaults; }

/// So that small arrays are tiled, and are split as large ones are.
void as_a_small_gpu(Traits& traits) {
  as_a_gpu(traits);
  traits.defaults.tiled_bytes = 0;
  traits.defaults.block_size = 64;
  traits.info.compute_units = 2;
}

/// A case for each path that only a GPU's geometry has. No buffer has a guard, so a load that
/// reaches past an array is seen by whatever checks bounds.
void expect_agreement_on_each_gpu_path(const Device& small_gpu) {
  const auto census = std::make_shared<PlanCensus>(small_gpu);
  DeviceTarget target(small_gpu.info().id, Device(census));
  for (const std::string line : {"reverse u8[41,131] dims=1 offset=3",
                                 "reverse u8[43,45,3] dims=0 strides=3,129,1",
                                 "reverse f32[37,70] dims=1 strides=-1,40",
                                 "reverse i16[150,3,5] dims=1 out_offset=1",
                                 "sum f32[150,17] dims=1 init=2",
                                 "argmax f16[9,501] dims=1 values=ties",
                                 "argmin i8[7,11,90] dims=0,2 strides=1,-7,77 values=ties",
                                 "minmax u8[70,151] dims=0",
                                 "mean i16[700,13] dims=0",
                                 "sum u8[20001] offset=1",
                                 "count u16[13,3,70] dims=1 strides=1,13,39",
                                 "sum c64[9,5,33] dims=1 strides=1,9,45 init=1+2j",
                                 "argmax f16[2,4104] dims=1 values=special",
                                 "argmin u8[100,256] dims=0 values=ties",
                                 "minmax bf16[5,512] dims=0",
                                 "max f32[4,8,16] dims=0 out_strides=-20,1",
                                 "min u8[2,37,61] dims=0 out_strides=1,37",
                                 "sum f32[260,128] dims=0",
                                 "sum f32[9001] twice",
                                 "sum f32[9001] exact values=spread",
                                 "sum f64[2,2100] dims=1 exact values=special",
                                 "sum f32[300,4] dims=1 exact values=spread",
                                 "sum f32[2,8300] dims=1 batch_invariant",
                                 "var f32[8500] segments=3,40,8499 batch_invariant",
                                 "var f16[5,1030] dims=1 where=random",
                                 "sum f32[37,128] dims=0 weights=whole weights_shape=128",
                                 "max f32[3001] segments=2,300~90,2900,3001/7 indices"}) {
    const Case c = parse_case(line + " tight");
    const Judgement judgement = judge_by_reference(target, c, make_memory(c));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << judgement.detail << "\n  in " << to_string(c);
  }
  census->expect_every_gpu_path();
}

/// Random layouts with several dims, most of which are not aligned, and so are tiled.
void expect_agreement_as_a_gpu(const Device& small_gpu, std::int64_t max_elements, int families) {
  expect_agreement(small_gpu,
                   {.focus = {.min_rank = 2, .max_elements = max_elements, .knobs = 25, .empty = 0},
                    .families = families,
                    .cases_per_family = 2});
}

void as_a_cpu(Traits& traits) {
  traits.defaults = detail::device::cpu_defaults;
  traits.defaults.streaming_bytes = 0;
  traits.defaults.transposed_bytes = 0;
}

/// A case for each kind of tile of a CPU runtime's transpose. Each has a partial tile.
void expect_agreement_on_each_transpose(const Device& cpu) {
  DeviceTarget target(cpu.info().id, cpu);
  for (const std::string line :
       {"reverse u8[135,530] dims=0 strides=1,135 out_offset=5",
        "reverse u8[70,300,3] dims=1 strides=3,210,1 offset=1",
        "reverse f16[3,21,40] dims=1 strides=840,1,21",
        "reverse f32[53,150] dims=0,1 strides=1,60 items_per_thread=3",
        "reverse bytes6[33,37] dims=none strides=1,33", "reverse c128[17,35] dims=1 strides=1,17",
        "reverse f32[3,2100] dims=0 strides=1,3", "reverse f64[5,530] dims=1 strides=1,7",
        "reverse f32[2100,3] dims=0 strides=1,2100",
        "reverse i64[1100,2] dims=1 strides=1,1100 out_strides=3,1"}) {
    const Case c = parse_case(line + " tight");
    const Judgement judgement = judge_by_reference(target, c, make_memory(c));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << judgement.detail << "\n  in " << to_string(c);
  }
}

void with_wide_indices(Traits& traits) { traits.narrow_index_limit = 0; }

using Compiled = testing::OnOpenCl;

TEST_F(Compiled, AgreesWithTheReference) {
  const auto census = std::make_shared<PlanCensus>(device());
  expect_agreement(
      Device(census),
      {.focus = {.min_rank = 1, .max_elements = 200'000}, .families = 60, .cases_per_family = 4});
  expect_agreement_on_each_kind(Device(census));
  census->expect_every_kind();
}

TEST_F(Compiled, AgreesWithDefaultKnobsOnLongArrays) {
  expect_agreement(device_with(as_a_cpu), {.focus = {.min_rank = 1,
                                                     .max_rank = 3,
                                                     .max_elements = 1'500'000,
                                                     .strides = 25,
                                                     .offset = 25,
                                                     .knobs = 0},
                                           .families = 25,
                                           .cases_per_family = 3});
}

TEST_F(Compiled, AgreesWithAGpusGeometry) {
  expect_agreement(device_with(as_a_gpu),
                   {.focus = {.min_rank = 1, .max_elements = 200'000, .knobs = 30},
                    .families = 10,
                    .cases_per_family = 4});
  expect_agreement_on_each_kind(device_with(as_a_gpu));
}

TEST_F(Compiled, AgreesOnEachTranspose) {
  expect_agreement_on_each_transpose(device_with(as_a_cpu));
}

TEST_F(Compiled, AgreesOnEachGpuPath) {
  expect_agreement_on_each_gpu_path(device_with(as_a_small_gpu));
}

// PoCL 3.1 gets each of these wrong if a barrier that it does not seem to need is taken out.
TEST_F(Compiled, AgreesWhereThreadsPartBetweenBarriers) {
  DeviceTarget target(device().info().id, device());
  for (const char* const line : {"count i32[129] segments=0,129 block_size=2",
                                 "prod bytes1[7,0] dims=1 operator=affine group=1,6 init=7"})
    EXPECT_EQ(judge(target, parse_case(line)).verdict, Verdict::pass) << line;
}

TEST_F(Compiled, AgreesOnEachFeature) {
  expect_agreement_on_features(device(), 100'000, 4);
  expect_agreement_on_features(device(), 400'000, 4, 0);
}

using Simulated = testing::OnOpenCl;
constexpr std::int64_t small = 2500;

TEST_F(Simulated, AgreesWithTheReference) {
  const auto census = std::make_shared<PlanCensus>(device());
  expect_agreement(Device(census),
                   {.focus = {.max_elements = small}, .families = 110, .cases_per_family = 3});
  expect_agreement_on_each_kind(Device(census));
  census->expect_every_kind();
}

TEST_F(Simulated, AgreesOnEachGpuPath) {
  expect_agreement_on_each_gpu_path(device_with(as_a_small_gpu));
}

TEST_F(Simulated, AgreesOnEachTranspose) {
  expect_agreement_on_each_transpose(device_with(as_a_cpu));
}

TEST_F(Simulated, AgreesAsASmallGpu) {
  expect_agreement_as_a_gpu(device_with(as_a_small_gpu), small, 70);
}

TEST_F(Simulated, AgreesWithACpusGeometry) {
  expect_agreement(
      device_with(as_a_cpu),
      {.focus = {.max_elements = 3 * small, .knobs = 10}, .families = 45, .cases_per_family = 2});
}

TEST_F(Simulated, AgreesWithWideIndices) {
  expect_agreement(device_with(with_wide_indices),
                   {.focus = {.max_elements = small}, .families = 30, .cases_per_family = 2});
}

TEST_F(Simulated, AgreesOnEachFeature) {
  expect_agreement_on_features(device(), 600, 12);
  expect_agreement_on_features(device_with([](Traits& traits) {
                                 as_a_cpu(traits);
                                 with_wide_indices(traits);
                               }),
                               small, 8, 0);
}

TEST_F(Simulated, AgreesOrDeclinesWithoutF64) {
  expect_agreement(
      device_with([](Traits& traits) { traits.info.has_f64 = false; }),
      {.focus = {.types = {DType::f64, DType::f32, DType::f16, DType::i32}, .max_elements = 500},
       .families = 40});
}

// Only a rank in the twenties needs this for real, and such an array has millions of elements.
TEST_F(Simulated, AgreesWithArgumentsInMemory) {
  expect_agreement(device_with([](Traits& traits) { traits.max_argument_bytes = 0; }),
                   {.focus = {.max_elements = 500}, .families = 20});
}

using Cuda = testing::OnCuda;

TEST_F(Cuda, AgreesWithTheReference) {
  const auto census = std::make_shared<PlanCensus>(device());
  expect_agreement(Device(census),
                   {.focus = {.max_elements = 50'000}, .families = 60, .cases_per_family = 4});
  expect_agreement_on_each_kind(Device(census));
  census->expect_every_kind();
}

TEST_F(Cuda, AgreesOnEachGpuPath) {
  expect_agreement_on_each_gpu_path(device_with(as_a_small_gpu));
}

TEST_F(Cuda, AgreesAsASmallGpu) {
  expect_agreement_as_a_gpu(device_with(as_a_small_gpu), 50'000, 80);
  expect_agreement_as_a_gpu(device_with([](Traits& traits) {
                              as_a_small_gpu(traits);
                              with_wide_indices(traits);
                            }),
                            20'000, 20);
}

// Aligned arrays, since those are what 16-byte accesses and whole batches need.
TEST_F(Cuda, AgreesWithDefaultKnobsOnTheShapesOfTheWorkloads) {
  DeviceTarget target("cuda", device());
  for (const std::string& line : default_case_lines()) {
    Case c = parse_case(line);
    if (c.source.strides) continue;
    const std::int64_t most = c.shape.size() == 1 ? 40'000 : c.shape.size() < 4 ? 400 : 20;
    for (std::size_t d = 0; d < c.shape.size(); ++d)
      c = cropped(c, d, 0, std::min(c.shape[d], most + c.shape[d] % 2));
    const Judgement judgement = judge_by_reference(target, c, make_memory(c));
    EXPECT_EQ(judgement.verdict, Verdict::pass) << judgement.detail << "\n  in " << to_string(c);
  }
}

TEST_F(Cuda, AgreesOnEachFeature) { expect_agreement_on_features(device(), 30'000, 12); }

TEST_F(Cuda, AgreesWithWideIndices) {
  expect_agreement(device_with(with_wide_indices),
                   {.focus = {}, .families = 15, .cases_per_family = 3});
}

}  // namespace
}  // namespace flipfold::conformance
