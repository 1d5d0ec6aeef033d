// Working with a caller's pointers, streams and graphs. These run on a GPU and on the emulator.
#include "flipfold/cuda.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/cuda_caller.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using Cuda = testing::OnCuda;
using testing::CudaCaller;

/// Long enough for a reduction to take two passes.
constexpr int length = 100'000;

TEST_F(Cuda, WorksInACallersMemoryFromAnyElement) {
  CudaCaller caller;
  int* const numbers = caller.upload({0, 1, 2, 3, 4, 5, 6, 7, 8});
  reverse(cuda::view(device(), numbers + 1, {2, 4}), {.dims = {1}});
  EXPECT_EQ(caller.download(numbers, 9), (std::vector{0, 4, 3, 2, 1, 8, 7, 6, 5}));
  EXPECT_EQ(argmax(cuda::view(device(), numbers + 8, {9}, {-1})).item(), 3);
  EXPECT_EQ(sum(cuda::view<int>(device(), nullptr, {0})).item(), 0);
}

TEST_F(Cuda, SeesThatAPointerAndAnArrayOverlap) {
  std::vector<int> rising(length);
  for (int i = 0; i < length; ++i) rising[i] = i;
  Array<int> array = device().upload(rising);
  reverse(cuda::view(device(), cuda::pointer(array) + 4, {length - 4}),
          array.view().slice(0, 0, length - 4));
  reverse(view(rising).slice(0, 4, length), view(rising).slice(0, 0, length - 4));
  EXPECT_EQ(array.to_vector(), rising);
}

TEST_F(Cuda, RefusesHostMemoryAndAViewPastItsAllocation) {
  CudaCaller caller;
  std::vector<int> host(3);
  EXPECT_NE(testing::refusal([&] {
              cuda::view(device(), host.data(), {3});
            }).find("not memory that cuda:0 can address"),
            std::string::npos);
  EXPECT_TRUE(testing::refusal([&] {
                cuda::view(device(), caller.upload(host), {1LL << 40});
              }).starts_with("view reaches bytes"));
  EXPECT_EQ(testing::refusal([&] { cuda::view(Device::cpu(), host.data(), {3}); }),
            "device is cpu, but this needs a CUDA device");
  EXPECT_EQ(testing::refusal([&] { cuda::pointer(host); }),
            "array is on cpu, so it has no CUDA pointer");
}

TEST_F(Cuda, KeepsTheScratchOfTwoStreamsApart) {
  CudaCaller caller;
  constexpr int streams = 2;
  int* const totals = caller.upload(std::vector<int>(streams));
  const std::array terms{caller.upload(std::vector(length, 1)),
                         caller.upload(std::vector(length, 2))};
  const std::array queues{cuda::stream(caller.stream()), cuda::stream(caller.stream())};
  for (int round = 0; round < 3; ++round) {
    for (int s = 0; s < streams; ++s) {
      sum(cuda::view(device(), totals + s, {}), cuda::view(device(), terms[s], {length}),
          {.queue = queues[s]});
    }
    caller.call(caller.api.cuCtxSynchronize);
    EXPECT_EQ(caller.download(totals, streams), (std::vector{length, 2 * length}));
  }
}

TEST_F(Cuda, OrdersAnUploadAndAResultThatItAllocatedWithACallersStream) {
  CudaCaller caller;
  const Queue queue = cuda::stream(caller.stream());
  const Array<int> numbers = device().upload(std::vector{1, 2, 3});
  const Array<int> result = reversed(numbers, {.queue = queue});
  EXPECT_EQ(result.to_vector(), (std::vector{3, 2, 1}));
  EXPECT_EQ(sum(numbers, {.queue = queue}).item(), 6);
}

TEST_F(Cuda, LetsAnArrayGoWhileACallersStreamStillNeedsIt) {
  CudaCaller caller;
  CUstream stream = caller.stream();
  int* const total = caller.upload({0});
  sum(cuda::view(device(), total, {}), device().upload(std::vector(length, 1)),
      {.queue = cuda::stream(stream)});
  caller.call(caller.api.cuStreamSynchronize, stream);
  EXPECT_EQ(caller.download(total, 1), std::vector{length});
}

TEST_F(Cuda, IsLostAfterEachErrorThatNvidiaSaysNeedsANewProcess) {
  for (const int code : {226, 700, 702, 714, 715, 716, 717, 718, 719, 721, 810, 911})
    EXPECT_THROW(detail::cuda::driver_api().fail("a call", static_cast<CUresult>(code)), DeviceLost)
        << code;
}

TEST_F(Cuda, LetsAGraphCaptureAPreparedCallAndRefusesOneThatWouldBorrowScratch) {
  CudaCaller caller;
  CUstream stream = caller.stream();
  int* const total = caller.upload({0});
  const auto destination = cuda::view(device(), total, {});
  const auto source = cuda::view(device(), caller.upload(std::vector(length, 3)), {length});
  const ReduceOptions options{.queue = cuda::stream(stream)};
  const PreparedCall call = prepare_reduce(Op::sum, destination, source, options);

  CUgraph graph = nullptr;
  caller.call(caller.cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  call();
  EXPECT_TRUE(testing::refusal([&] {
                sum(destination, source, options);
              }).starts_with("queue is being captured"));
  EXPECT_THROW((void)reversed(source, {.queue = options.queue}), InvalidArgument);
  EXPECT_THROW((void)sum(source, options), InvalidArgument);
  EXPECT_THROW((void)prepare_reduce(Op::sum, destination, source, options), InvalidArgument);
  // It needs no scratch, but its kernel is new.
  EXPECT_THROW(reverse(source, {.block_size = 7, .queue = options.queue}), InvalidArgument);
  caller.call(caller.cuStreamEndCapture, stream, &graph);
  EXPECT_EQ(caller.download(total, 1), std::vector{0});

  device().release_scratch();
  CUgraphExec runnable = nullptr;
  caller.call(caller.cuGraphInstantiate, &runnable, graph, 0);
  caller.call(caller.cuGraphLaunch, runnable, stream);
  caller.call(caller.api.cuStreamSynchronize, stream);
  EXPECT_EQ(caller.download(total, 1), std::vector{3 * length});
  caller.call(caller.cuGraphExecDestroy, runnable);
  caller.call(caller.cuGraphDestroy, graph);
}

}  // namespace
}  // namespace flipfold
