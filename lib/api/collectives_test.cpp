// What the properties cannot see of the collectives: their depth, their scratch and their misuse.
#include "flipfold/collectives.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/text.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

class Collectives : public testing::OnEither {
 protected:
  /// What each thread of one group leaves in `result`. The operator gives the depth of its tree.
  std::vector<int> run(int block, const std::string& body) const {
    const auto kernel = driver()->compile(detail::concat(
        "#define BLOCK ", block, "\n", driver()->prelude(), collectives::source(), R"(
        FUNCTION int depths_combine(int a, int b) { return 1 + (a > b ? a : b); }
        FLIPFOLD_DEFINE_COLLECTIVES(depths, int, depths_combine)
        KERNEL void run(GLOBAL int* out, GLOBAL int* in, i64 zero) {
          LOCAL_ARRAY int scratch[FLIPFOLD_SCRATCH_SLOTS(BLOCK)];
          int result = -1;)",
        body, "; out[thread_id()] = result; }"));
    const auto results = device().allocate<int>({block});
    const std::uintptr_t memory = results.view().address().memory;
    const std::array<std::byte, 8> zero{};
    driver()->launch(*kernel, {1, block, memory, memory, zero}, {});
    return results.to_vector();
  }
};

TEST_P(Collectives, HaveLogarithmicDepth) {
  for (const int depth : run(250, "result = depths_reduce_over_group(scratch, 0)")) {
    EXPECT_GE(depth, 8);
    EXPECT_LE(depth, 12);
  }
}

TEST_P(Collectives, TellTheHostTheSizeOfTheirScratch) {
  const auto bytes =
      GetParam() == "cuda" ? collectives::cuda_scratch_bytes : collectives::opencl_scratch_bytes;
  EXPECT_EQ(run(33, "result = sizeof scratch").front(), bytes(sizeof(int), 33));
}

TEST_P(Collectives, KeepTheirIndexToTheElement) {
  EXPECT_EQ(run(1,
                "int both[2] = {-1, -1}, i = 0; FLIPFOLD_JOINT_REDUCE(depths, both[i], scratch, i, "
                "1, 7 + i); result = both[0]"),
            std::vector{7});
}

TEST_P(Collectives, GiveNoResultForAnEmptyRangeWithNoInit) {
  EXPECT_EQ(run(3, "FLIPFOLD_JOINT_REDUCE(depths, result, scratch, i, zero, in[i])"),
            std::vector(3, -1));
  if (GetParam() != "cuda" || !device().info().emulated)
    return;  // A trap would lose a real GPU's context.
  EXPECT_PRED_FORMAT2(
      ::testing::IsSubstring, "trapped", testing::refusal<DeviceError>([&] {
        run(3, "result = flipfold::joint_reduce(scratch, in, in + zero, depths_combine)");
      }));
}

TEST_P(Collectives, DoNotCompileWithTheWrongScratch) {
  if (GetParam() != "cuda") {  // There the scratch is a typed pointer to local memory.
    EXPECT_THROW(run(3, "result = depths_reduce_over_group(out, 0)"), DeviceError);
    return;
  }
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "scratch is too small",
                      testing::refusal<DeviceError>([&] {
                        run(3,
                            "__shared__ flipfold::Scratch<int, 3> ints; result = "
                            "flipfold::reduce_over_group(&ints, 1, 0.0, depths_combine)");
                      }));
}

FLIPFOLD_TEST_ON_EITHER(Collectives);

}  // namespace
}  // namespace flipfold
