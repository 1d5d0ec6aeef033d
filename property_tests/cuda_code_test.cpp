// What the real NVRTC and ptxas make of the kernels that an H100 would be given.
#include <gtest/gtest.h>

#include <set>

#include "core/text.hpp"
#include "cuda/cuda_driver.hpp"
#include "device/launch.hpp"
#include "kernel_text.hpp"
#include "oracle/expectation.hpp"
#include "parity/case_list.hpp"
#include "parity/launches.hpp"
#include "parity_text.hpp"
#include "property.hpp"
#include "ptx.hpp"
#include "targets/user_operators.hpp"

namespace flipfold::conformance {
namespace {

namespace cuda = detail::cuda;
using namespace detail::device;  // NOLINT(google-build-using-namespace)

std::vector<Launch> launches_of(const Case& c) { return plan_case(c).launches; }

/// For a reduction of every element of a dense, aligned array.
std::vector<Launch> launches_of(const std::shared_ptr<const detail::CustomReduction>& reduction,
                                const Shape& shape) {
  const detail::Signature& types = reduction->signature();
  const Layout layout(types.x.element, shape);
  const detail::RawView source({.backend = &Device::cpu().backend(), .end = layout.high()}, layout);
  std::vector<Launch> launches;
  choose_launches(launches,
                  {detail::plan_custom({reduction, source, source, {}}, ~detail::DimSet{0},
                                       {types.total.element, {}}),
                   {},
                   {}},
                  h100());
  return launches;
}

const cuda::Nvrtc& nvrtc() {
  static const cuda::Nvrtc instance(CUDA_VERSION / 1000);
  return instance;
}

std::string compiled(const Launch& launch, cuda::Architecture architecture) {
  return nvrtc().compile(specialise(launch, detail::kernel_text::prelude_cuda_cl, true),
                         architecture);
}

/// One of each kind of plan. The first dim of a reduction is long, so that its totals are merged.
constexpr std::array reduce_layouts{"[1000000]",
                                    "[100000,3] dims=1",
                                    "[10000,64] dims=0",
                                    "[100000,3] dims=0",
                                    "[3000,40] strides=100,20 block_size=48",
                                    "[100000,17] dims=1",
                                    "[9,100001] dims=1",
                                    "[7,300,501] dims=1"};
constexpr std::array move_layouts{"[64,256] dims=0",
                                  "[64,256] dims=1 inplace",
                                  "[4096,3] dims=1",
                                  "[4096,3] dims=1 inplace",
                                  "[265,257] strides=1,265",
                                  "[265,257] dims=1",
                                  "[64,256] strides=600,2 block_size=33"};

Operator operator_in(const Launch& launch) {
  const auto* const tiled = std::get_if<TileReduceVariant>(&launch.variant);
  return tiled != nullptr ? tiled->op : std::get<ReduceVariant>(launch.variant).op;
}

/// Each type with each operator, map and result type that the spec allows it. A pair that lowers to
/// a kernel of its own takes the next layout in turn. Reverse has every layout at every width.
std::vector<Case> every_kind_of_call() {
  std::vector<Case> cases;
  std::set<Operator> seen;
  for (int type = 0; type < static_cast<int>(DType::opaque); ++type) {
    for (const detail::OperatorFacts& op : detail::operator_facts) {
      // The variances differ only in their last step, so they take turns.
      if (takes_correction(op.finish) && static_cast<int>(op.finish) % 3 != type % 3) continue;
      for (const char* const map : {"identity", "abs", "square", "nonzero"}) {
        const std::string element(name(static_cast<DType>(type)));
        for (const std::string& result : {std::string(), " dtype=" + element,
                                          std::string(" dtype=f32"), std::string(" dtype=f64")}) {
          const Case c = parse_case(detail::concat(
              op.name, " ", element, reduce_layouts[cases.size() % reduce_layouts.size()],
              " map=", map, result));
          if (is_valid_recipe(c) && seen.insert(operator_in(launches_of(c).front())).second) {
            cases.push_back(c);
          }
        }
      }
    }
  }
  for (const std::string call : {"f16", "bf16", "f32", "f64", "c64"}) {
    cases.push_back(parse_case(detail::concat(
        "sum ", call, reduce_layouts[cases.size() % reduce_layouts.size()], " exact")));
  }
  for (const char* const line :
       {"sum bf16[1000,64] dims=0 where=random weights=random weights_shape=64",
        "mean i16[1000,64] dims=1 where=random where_strides=1,1000", "var f64[100000] skip_nan",
        "min f16[1000,333] dims=1 skip_nan indices",
        "mean f32[100000] segments=0,100000/9 where=random exact",
        "argmax u8[100000,3] dims=0 segments=0,100000/9", "norm f32[100000] segments=0,100000/9",
        "sum bf16[64,151936] dims=1 batch_invariant",
        "var f32[1000,17] dims=1 skip_nan batch_invariant",
        "logsumexp f64[100000] segments=0,100000/9 batch_invariant"})
    cases.push_back(parse_case(line));
  cases.push_back(parse_case("sum f32[3,2000000000] map=square dtype=f64 exact"));
  for (const std::string element : {"u8", "f16", "f32", "i64", "c128", "bytes3", "bytes88"}) {
    for (const char* const layout : move_layouts)
      cases.push_back(parse_case(detail::concat("reverse ", element, layout)));
  }
  for (const char* const wide : {"reverse u8[3,2000000000]", "argmax f32[3,2000000000]"})
    cases.push_back(parse_case(wide));
  return cases;
}

/// The kernels of a partial sum, which no case line makes.
std::vector<Launch> unrounded_launches(DType type) {
  const Layout source(type, {3, 1'000'000});
  detail::CheckedReduction checked = detail::checked_reduction(
      Op::sum, source, {.dims = {1}, .exact = true, .skip_nan = true}, type);
  checked.recipe.output = DType::f64;
  detail::ReducePlan plan = plan_reduce(checked, Layout(DType::f64, {3}), source);
  plan.recipe.unrounded = true;
  std::vector<Launch> launches;
  choose_launches(launches, {plan, {}, {}}, h100());
  return launches;
}

/// A merge never sees an element or a map, so one stands for all that have the same totals.
Variant representative(const Variant& variant) {
  const auto* const reduce = std::get_if<ReduceVariant>(&variant);
  if (reduce == nullptr || !reduce->merging) return variant;
  ReduceVariant merge{{.config = {}, .op = reduce->op, .merging = true}};
  merge.op.input = merge.op.work;
  merge.op.map = Map::identity;
  return merge;
}

/// Compiles every `stride`th case, and returns the number of kernels. Faults of the text show
/// before PTX, so only one in three goes on to machine code.
std::size_t expect_to_compile(int architecture, std::size_t first, std::size_t stride) {
  const std::vector<Case> cases = every_kind_of_call();
  std::set<Variant> seen;
  for (std::size_t i = first; i < cases.size(); i += stride) {
    if (stride == 1 && !is_sampled(cases[i])) continue;
    for (const Launch& launch : launches_of(cases[i])) {
      if (!seen.insert(representative(launch.variant)).second) continue;
      EXPECT_NO_THROW(compiled(launch, {architecture, i / stride % 3 != 0})) << to_string(cases[i]);
    }
  }
  std::cout << seen.size() << " kernels compiled for sm_" << architecture << "\n";
  return seen.size();
}

TEST(CudaCompiles, EveryFamilyTypeAndOperator) {
  EXPECT_GT(expect_to_compile(90, 0, 1), 2U * std::min(effort(), 100));
}

TEST(CudaCompiles, ASampleForTheOldestAndTheNewestArchitecture) {
  EXPECT_GT(expect_to_compile(nvrtc().architectures().front(), 0, 37), 10U);
  EXPECT_GT(expect_to_compile(nvrtc().architectures().back(), 18, 37), 10U);
}

TEST(CudaCompiles, PartialSums) {
  for (const DType type : {DType::bf16, DType::f64}) {
    for (const Launch& launch : unrounded_launches(type)) EXPECT_NO_THROW(compiled(launch, {90}));
  }
}

FLIPFOLD_COMMUTATIVE_REDUCTION(Add, float combine(float a, float b) { return a + b; });
FLIPFOLD_REDUCTION(
    Functions,
    struct Pair {
      float x;
      bool odd;
    };
    Pair combine(Pair a, Pair b) {
      Pair both = {fmin(fabs(a.x), sqrt(b.x)) + fmax(floor(a.x), ceil(b.x)) + exp(log(INFINITY)),
                   isnan(a.x) || isinf(b.x)};
      return both;
    });

template <class R, class X>
std::shared_ptr<const detail::CustomReduction> erased() {
  return std::make_shared<detail::TypedReduction<R, detail::Typed<R, X>>>(R(), std::nullopt);
}

TEST(CudaCompiles, UsersOperators) {
  std::vector reductions{erased<Functions, Functions::Pair>()};
  for (const char* const line :
       {"prod bytes1[] operator=affine", "prod bytes3[] operator=tally",
        "prod bytes6[] operator=paired", "prod bytes12[] operator=affine",
        "prod bytes88[] operator=tally", "prod bytes3[] operator=finished"}) {
    reductions.push_back(operator_of(parse_case(line)).erased);
  }
  for (const auto& reduction : reductions) {
    for (const Launch& launch : launches_of(reduction, {1'000'000}))
      EXPECT_NO_THROW(compiled(launch, {90}));
  }
}

Ptx ptx_of(const Launch& launch) { return Ptx(compiled(launch, {90, true})); }

/// The large workloads, the long ones and the everyday ones, each with the launches that are new
/// kernels. An exact sum's fallback is left out: it keeps its wide sum in local memory, and seldom
/// has work.
std::vector<std::pair<std::string, Launch>> workload_launches() {
  std::vector<std::string> lines = read_case_lines("", parity_text::workloads_txt);
  for (const std::string_view more :
       {parity_text::long_workloads_txt, parity_text::everyday_workloads_txt}) {
    for (const std::string& line : read_case_lines("", more)) lines.push_back(line);
  }
  std::vector<std::pair<std::string, Launch>> found;
  std::set<Variant> seen;
  for (const std::string& line : lines) {
    const Case c = parse_case(line);
    if (element_count(c.shape) < 10'000'000) continue;
    for (const Launch& launch : launches_of(c)) {
      if (std::holds_alternative<ExactFallbackVariant>(launch.variant)) continue;
      if (seen.insert(launch.variant).second) found.emplace_back(line, launch);
    }
  }
  return found;
}

/// 16, except that odd rows in place and rows with gaps are taken by elements; and that a thread
/// takes 8 columns of bytes, and rows of 200 bytes are aligned to 8.
int expected_width(const Case& c) {
  const bool odd_row = c.form == Form::in_place && c.shape.back() % 2 != 0;
  const bool gaps = !c.op && c.source.strides && c.source.strides->back() == 2;
  if (odd_row || gaps) return static_cast<int>(c.element.size);
  const bool byte_columns = c.op && c.element.size == 1 && c.dims == Index{0};
  return byte_columns || c.shape.back() * c.element.size == 200 ? 8 : 16;
}

void expect_accesses_of(int width, const Launch& launch, const Ptx::Stretch& stretch) {
  EXPECT_EQ(stretch.loads, std::vector(stretch.loads.size(), width));
  EXPECT_GE(stretch.bytes_in_flight, 32);
  const auto* const move = std::get_if<MoveVariant>(&launch.variant);
  if (move == nullptr) return;
  EXPECT_EQ(stretch.stores, stretch.loads);
  // Items are striped, so if each is one access, then a warp's lie side by side.
  if (width < 16) {
    EXPECT_EQ(move->cells * move->cell_words * move->word, width);
  }
}

/// The only atomic that a kernel may have counts groups.
std::vector<std::string> counters_of(const Launch& launch) {
  return std::vector<std::string>(launch.ticket_bytes != 0 ? 1 : 0, "atom.global.inc.u32");
}

TEST(CudaCode, OfEachLargeWorkloadIsFitForAGpu) {
  const auto launches = workload_launches();
  ASSERT_GT(launches.size(), 33U);
  for (const auto& [line, launch] : launches) {
    SCOPED_TRACE(line + ", " + to_string(launch));
    const Ptx ptx = ptx_of(launch);
    const Case c = parse_case(line);
    if (launch.input == BufferRole::source)
      expect_accesses_of(expected_width(c), launch, ptx.main_stretch());
    if (c.op && launch.input == BufferRole::source && c.shape.size() == 1) {
      EXPECT_FALSE(ptx.find({"shfl.sync.down"}).empty());
    }
    EXPECT_EQ(ptx.find({"rem", "call", "red.", "ld.local", "st.local"}),
              std::vector<std::string>{});
    for (const std::string& division : ptx.find({"div"}))
      EXPECT_TRUE(c.op == Op::mean && division == "div.rn.f64") << division;
    EXPECT_EQ(ptx.find({"atom"}), counters_of(launch));
    if (element_count(c.shape) * c.element.size < std::int64_t{1} << 30) {
      EXPECT_EQ(ptx.find({"mul.hi.u64"}), std::vector<std::string>{}) << "32-bit indices suffice";
    }

    const Ptx::Resources resources = ptx.assemble();
    EXPECT_EQ(resources.stack_bytes, 0);
    EXPECT_EQ(resources.spill_bytes, 0);
    // An H100's unit has 65,536 registers, given out by eights, for at most 2,048 threads. By
    // Little's law its share of the bandwidth needs about 32 KiB of loads in flight.
    const int block = config_of(launch.variant).block;
    const int threads = std::min(2048, 65536 / ((resources.registers + 7) / 8 * 8)) / block * block;
    if (launch.input == BufferRole::source) {
      EXPECT_GE(threads * ptx.main_stretch().bytes_in_flight, 32 << 10);
    }
  }
}

TEST(CudaCode, OfAUsersSumAndOfAnExactOneLoadsAsTheBuiltInSumDoes) {
  const Launch built_in = launches_of(parse_case("sum f32[67108864]")).front();
  for (const Launch& launch : {launches_of(erased<Add, float>(), {67108864}).front(),
                               launches_of(parse_case("sum f32[67108864] exact")).front()}) {
    const Ptx ptx = ptx_of(launch);
    EXPECT_EQ(launch.grid, built_in.grid);
    EXPECT_EQ(ptx.main_stretch().loads, ptx_of(built_in).main_stretch().loads);
    EXPECT_EQ(ptx.find({"div", "rem", "call", "ld.local", "st.local"}), std::vector<std::string>{});
    EXPECT_EQ(ptx.find({"atom"}), counters_of(launch));
    EXPECT_EQ(ptx.assemble().spill_bytes, 0);
  }
}

TEST(CudaCode, OfADimsReversalIsThatOfAFlatOneAndALittleArithmetic) {
  const auto stretch = [](const std::string& line) {
    return ptx_of(launches_of(parse_case(line)).front()).main_stretch();
  };
  const Ptx::Stretch flat = stretch("reverse f32[67108864]");
  for (const std::string shape : {"f32[8192,8192]", "f32[16384,4096]"}) {
    for (const char* const dims : {"0", "1", "0,1"}) {
      const Ptx::Stretch along = stretch("reverse " + shape + " dims=" + dims);
      EXPECT_EQ(along.loads, flat.loads);
      EXPECT_EQ(along.stores, flat.stores);
      // An H100 can issue over 250 instructions a thread in the time that it copies 16 bytes each.
      EXPECT_LE(along.instructions_to_end - flat.instructions_to_end, 16 * std::ssize(flat.loads))
          << shape << dims;
    }
  }
}

TEST(CudaCode, ShowsTheFaultsThatTheseTestsLookFor) {
  const Ptx ptx(nvrtc().compile(R"(
      extern "C" __global__ void run(float* out, const short* in, long long n) {
        float table[1024];
        for (int i = 0; i < 1024; ++i) table[i] = i;
        table[in[0]] = 1;
        atomicAdd(out, table[in[1]] + (blockIdx.x * n + 1) / (n - 1));
      })",
                                {90, true}));
  for (const char* const opcode : {"div.s64", "atom", "st.local"})
    EXPECT_FALSE(ptx.find({opcode}).empty()) << opcode;
  EXPECT_EQ(ptx.main_stretch().loads, (std::vector{2, 2}));
  EXPECT_EQ(ptx.assemble().stack_bytes, 4096);
}

}  // namespace
}  // namespace flipfold::conformance
