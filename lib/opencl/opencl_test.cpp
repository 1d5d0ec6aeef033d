// Choosing an OpenCL device, and working with a caller's buffers, queues and events.
#include "flipfold/opencl.hpp"

#include <gtest/gtest.h>

#include <array>
#include <vector>

#include "flipfold/flipfold.h"
#include "flipfold/flipfold.hpp"
#include "opencl/opencl_driver.hpp"
#include "testing/devices.hpp"
#include "testing/dl_tensor.hpp"
#include "testing/refusal.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

using OpenCl = testing::OnOpenCl;

TEST_F(OpenCl, IsOpenedByPartOfItsName) {
  EXPECT_EQ(Device::open("opencl:" + device().info().name.substr(1)).info().name,
            device().info().name);
  EXPECT_THROW(Device::open("opencl:no such name"), DeviceNotFound);
}

/// A program with a context of its own.
struct Caller {
  cl::Buffer buffer(std::vector<int> values, cl_mem_flags flags = CL_MEM_READ_WRITE) const {
    return {context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int), values.data()};
  }

  std::vector<int> contents(const cl::Buffer& from) const {
    std::vector<int> values(from.getInfo<CL_MEM_SIZE>() / sizeof(int));
    queue.enqueueReadBuffer(from, CL_TRUE, 0, values.size() * sizeof(int), values.data());
    return values;
  }

  cl::Context context = cl::Context::getDefault();
  cl::CommandQueue queue{context};
  Device device = opencl::device(queue());
};

TEST_F(OpenCl, NeverReadsAWriteOnlyDestination) {
  const Caller caller;
  const Array<float> terms = caller.device.upload(std::vector{1e30F, 1.0F, -1e30F});
  for (const cl_mem_flags flags : {CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY}) {
    const cl::Buffer buffer = caller.buffer({0}, flags);
    const auto total = opencl::view<float>(caller.device, buffer(), 0, Shape{});
    const std::string plan = explain_reduce(Op::sum, total, terms, {.exact = true});
    EXPECT_EQ(plan.find("temporary") != std::string::npos, flags == CL_MEM_WRITE_ONLY) << plan;
    sum(total, terms, {.exact = true});
    EXPECT_EQ(caller.contents(buffer), std::vector{std::bit_cast<int>(1.0F)});
  }
}

TEST_F(OpenCl, IsCalledFromCOnTheCallersQueue) {
  const Caller caller;
  flipfold_device* adopted = nullptr;
  ASSERT_EQ(flipfold_device_from_opencl_queue(caller.queue(), &adopted), FLIPFOLD_OK);
  const cl::Buffer buffer = caller.buffer({9, 1, 2, 3});
  std::int64_t extent = 3;
  const DLTensor tensor{buffer(), {kDLOpenCL, 0}, 1, {kDLInt, 32, 1}, &extent, nullptr, 4};
  flipfold_reverse_options options{};
  options.struct_size = sizeof options;
  options.device = adopted;
  options.queue = caller.queue();
  EXPECT_EQ(flipfold_reverse(&tensor, &tensor, &options), FLIPFOLD_OK) << flipfold_last_error();
  EXPECT_EQ(caller.contents(buffer), (std::vector{9, 3, 2, 1}));
  flipfold_device_release(adopted);
}

TEST_F(OpenCl, TakesAnEmptyTensorThatHasNoBuffer) {
  std::array<std::int64_t, 2> shape{0, 3};
  testing::DlTensor tensor{nullptr, {4, 0}, 2, {0, 32, 1}, shape.data(), nullptr, 0};
  const auto empty = opencl::view(device(), tensor).as<int>();
  reverse(empty);
  EXPECT_EQ(sum(empty, {.dims = {0}}).to_vector(), std::vector<std::int64_t>(3, 0));
  shape[0] = 1;
  EXPECT_THROW(opencl::view(device(), tensor), InvalidArgument);
}

TEST_F(OpenCl, WorksInACallersBufferAtAnOffsetAndSeesThatTwoViewsOverlap) {
  const Caller caller;
  const cl::Buffer buffer = caller.buffer({0, 1, 2, 3, 4, 5});
  reverse(opencl::view<int>(caller.device, buffer(), 8, {3}),
          opencl::view<const int>(caller.device, buffer(), 4, {3}));
  EXPECT_EQ(caller.contents(buffer), (std::vector{0, 1, 3, 2, 1, 5}));
}

TEST_F(OpenCl, TakesADlpackTensorInACallersBuffer) {
  const Caller caller;
  const cl::Buffer buffer = caller.buffer({1, 2, 3, 4});
  std::int64_t extent = 3;
  const testing::DlTensor tensor{buffer(), {4, 0}, 1, {0, 32, 1}, &extent, nullptr, 4};
  reverse(opencl::view(caller.device, tensor));
  EXPECT_EQ(caller.contents(buffer), (std::vector{1, 4, 3, 2}));
  extent = 4;
  EXPECT_THROW(opencl::view(caller.device, tensor), InvalidArgument);
}

TEST_F(OpenCl, StartsAfterTheWaitListAndGivesAnEventOnEitherKindOfQueue) {
  constexpr int length = 300'000;
  const Caller caller;
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    const cl::CommandQueue other(caller.context, order);
    const cl::Buffer terms = caller.buffer(std::vector<int>(length));
    const cl::Buffer total = caller.buffer({0});
    const PreparedCall call = prepare_reduce(
        Op::sum, opencl::view<int>(caller.device, total(), 0, {}),
        opencl::view<int>(caller.device, terms(), 0, {length}), {.queue = opencl::queue(other())});
    call();  // So that the next run would start at once, if it did not wait.
    other.finish();

    cl::UserEvent gate(caller.context);
    cl::Event done;
    call(opencl::queue(other(), std::array{gate()}, &done()));
    caller.queue.enqueueFillBuffer(terms, 2, 0, length * sizeof(int));
    caller.queue.finish();
    EXPECT_NE(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>(), CL_COMPLETE);
    gate.setStatus(CL_COMPLETE);
    done.wait();
    EXPECT_EQ(caller.contents(total), std::vector{2 * length});
  }
}

TEST_F(OpenCl, GivesAnEventForACallWithNothingToDo) {
  const Caller caller;
  cl::Event done;
  reverse(caller.device.allocate<int>({0}), {.queue = opencl::queue(caller.queue(), {}, &done())});
  ASSERT_NE(done(), nullptr);
  EXPECT_EQ(done.wait(), CL_SUCCESS);
}

TEST_F(OpenCl, GivesEachQueueItsOwnScratchAndWaitsForAResultThatItAllocated) {
  const Caller caller;
  const auto spy = std::make_shared<testing::SpyDriver>(
      dynamic_cast<detail::device::DeviceBackend&>(caller.device.backend()).driver());
  const Array<int> ones = testing::SpyDriver::device(spy).upload(std::vector<int>(300'000, 1));
  const cl::CommandQueue other(caller.context);
  const auto scratch_for = [&](const Queue& queue) {
    spy->allocated = 0;
    EXPECT_EQ(sum(ones, {.queue = queue}).item(), ones.size());
    return spy->allocated - 8;
  };
  EXPECT_GT(scratch_for({}), 0);
  EXPECT_EQ(scratch_for(opencl::queue(caller.queue())), 0);
  EXPECT_GT(scratch_for(opencl::queue(other())), 0);
  EXPECT_EQ(scratch_for(opencl::queue(other())), 0);
}

TEST_F(OpenCl, RefusesWhatIsNotTheDevicesOrIsOutsideTheBuffer) {
  const Caller caller;
  const cl::Buffer buffer = caller.buffer({1, 2, 3}, CL_MEM_READ_ONLY);
  const auto refusal = [&](const Device& on, std::int64_t offset) {
    return testing::refusal([&] { opencl::view<const int>(on, buffer(), offset, {3}); });
  };
  EXPECT_EQ(refusal(caller.device, 4), "view reaches bytes 4 to 16, outside its buffer of 12");
  EXPECT_TRUE(refusal(caller.device, 1).starts_with("data is misaligned"));
  EXPECT_TRUE(refusal(device(), 0).starts_with("buffer is of another context"));
  EXPECT_EQ(refusal(Device::cpu(), 0), "device is cpu, but this needs an OpenCL device");
  EXPECT_THROW(opencl::view<int>(caller.device, buffer(), 0, {3}), InvalidArgument);

  Array<int> elsewhere = device().allocate<int>({0});
  EXPECT_TRUE(testing::refusal([&] {
                reverse(elsewhere, {.queue = opencl::queue(caller.queue())});
              }).starts_with("queue is of another context"));
}

}  // namespace
}  // namespace flipfold
