// Prepared calls and queues on the CPU. device_backend_test.cpp has them on the other devices.
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "flipfold/cuda.hpp"
#include "flipfold/flipfold.hpp"
#include "flipfold/opencl.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

TEST(Prepared, ReadsWhatItsArraysHoldWhenItRuns) {
  std::vector<int> numbers{1, 2, 3};
  std::int64_t total = 0;
  PreparedCall call = prepare_reduce(Op::sum, view(&total, {}), numbers);
  numbers[0] = 10;
  EXPECT_EQ(total, 0);
  call();
  EXPECT_EQ(total, 15);

  call = prepare_reverse(view(numbers).slice(0, 1, 3), view(numbers).slice(0, 0, 2));
  call();
  EXPECT_EQ(numbers, (std::vector{10, 2, 10}));
}

TEST(Prepared, IsRefusedWhenItIsPreparedAndNotWhenItRuns) {
  std::vector<int> numbers{1, 2, 3};
  EXPECT_THROW((void)prepare_reverse(numbers, numbers, {.dims = {1}}), InvalidArgument);
}

TEST(Queue, IsRefusedForArraysOnTheCpu) {
  std::vector<int> numbers{1, 2, 3};
  EXPECT_EQ(testing::refusal([&] { reverse(numbers, {.queue = cuda::stream(nullptr)}); }),
            "queue is a CUDA stream, but the arrays are on cpu");
  EXPECT_EQ(testing::refusal([&] { (void)sum(numbers, {.queue = opencl::queue(nullptr)}); }),
            "queue is an OpenCL queue, but the arrays are on cpu");
  EXPECT_THROW(prepare_reverse(numbers, numbers)(cuda::stream(nullptr)), InvalidArgument);
  EXPECT_EQ(numbers, (std::vector{1, 2, 3}));
}

}  // namespace
}  // namespace flipfold
