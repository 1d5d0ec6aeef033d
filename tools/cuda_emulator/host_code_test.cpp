// What only the emulator can show of the back end: its ledger of driver calls, and a second device.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <vector>

#include "device/workspace.hpp"
#include "flipfold/cuda.hpp"
#include "flipfold/flipfold.hpp"
#include "ledger.hpp"
#include "testing/cuda_caller.hpp"
#include "testing/devices.hpp"
#include "testing/dl_tensor.hpp"
#include "testing/refusal.hpp"

namespace {

/// Set while this thread's use of the heap is being counted.
thread_local const emulator::Ledger* watched = nullptr;
thread_local int heap_allocations = 0;

}  // namespace

void* operator new(std::size_t bytes) {
  if (watched != nullptr && !watched->in_call) ++heap_allocations;
  void* const memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace flipfold {
namespace {

using testing::CudaCaller;
constexpr int length = 100'000;

class HostCode : public testing::OnCuda {
 protected:
  static emulator::Ledger& ledger() {
    void* const function = detail::cuda::driver_api().library.find("emulator_ledger");
    return *reinterpret_cast<decltype(&emulator_ledger)>(function)();
  }

  static void expect_only_launches(int count, const auto& call) {
    emulator::Ledger expected = ledger();
    expected.launches += count;
    heap_allocations = 0;
    watched = &ledger();
    call();
    watched = nullptr;
    EXPECT_EQ(ledger(), expected);
    EXPECT_EQ(heap_allocations, 0);
  }
};

TEST_F(HostCode, ShowsTheDeviceAsEmulated) {
  EXPECT_TRUE(device().info().emulated);
  EXPECT_TRUE(device().info().name.starts_with("emulated"));
}

TEST_F(HostCode, NeitherAllocatesNorCompilesNorWaitsInAPreparedOrRepeatedCall) {
  CudaCaller caller;
  int* const numbers = caller.upload(std::vector(length, 1));
  int* const total = caller.upload({0});
  const Queue queue = cuda::stream(caller.stream());
  const auto call = [&] {
    sum(cuda::view(device(), total, {}), cuda::view(device(), numbers, {length}), {.queue = queue});
    reverse(cuda::view(device(), numbers, {length}), {.queue = queue});
  };
  call();
  expect_only_launches(2, call);
  expect_only_launches(1, prepare_reduce(Op::max, cuda::view(device(), total, {}),
                                         cuda::view(device(), numbers, {length})));
}

TEST_F(HostCode, LeavesTheCurrentContextAsItFoundIt) {
  const CudaCaller same(0);
  const CudaCaller other(1);
  const auto current_after_calls = [&] {
    Array<int> array = device().upload(std::vector{1, 2, 3});
    prepare_reverse(array, array)();
    EXPECT_EQ(argmax(array).item(), 0);
    EXPECT_THROW(device().allocate<char>({1LL << 50}), OutOfMemory);
    CUcontext current = nullptr;
    same.api.call(same.api.cuCtxGetCurrent, &current);
    return current;
  };
  EXPECT_EQ(current_after_calls(), nullptr);
  for (CUcontext context : {same.context, other.context}) {
    const detail::cuda::CurrentContext scope(same.api, context);
    EXPECT_EQ(current_after_calls(), context);
  }
}

TEST_F(HostCode, KeepsTwoDevicesApart) {
  CudaCaller other(1);
  const Device second = Device::open("cuda:1");
  int* const numbers = other.upload({1, 2, 3});
  EXPECT_EQ(testing::refusal([&] { cuda::view(device(), numbers, {3}); }),
            "data is on cuda:1, but the device is cuda:0");
  reverse(cuda::view(second, numbers, {3}));
  Array<int> here = device().upload(cuda::view(second, numbers, {3}));
  EXPECT_THROW(reverse(here, {.queue = cuda::stream(other.stream())}), DeviceError);
  EXPECT_EQ(here.to_vector(), (std::vector{3, 2, 1}));
}

TEST_F(HostCode, HoldsScratchForABoundedNumberOfStreamsAndFreesItOnRequest) {
  CudaCaller caller;
  const auto array = cuda::view(device(), caller.upload({1, 2, 3}), {3});
  const auto held = [] { return ledger().allocations - ledger().frees; };
  device().release_scratch();
  const int before = held();
  constexpr int capacity = detail::device::Workspaces::capacity;
  for (int i = 0; i < capacity + 10; ++i) {
    reverse(array.slice(0, 0, 2), array.slice(0, 1, 3), {.queue = cuda::stream(caller.stream())});
  }
  EXPECT_EQ(held(), before + capacity);
  device().release_scratch();
  EXPECT_EQ(held(), before);
}

TEST_F(HostCode, LeaksNothingAndGoesOnWhenThereIsNoRoomForScratch) {
  const Array<int> ones = device().upload(std::vector(length, 1));
  Array<std::int64_t> total = device().allocate<std::int64_t>({});
  device().release_scratch();
  const emulator::Ledger before = ledger();
  ledger().allocation_error = CUDA_ERROR_OUT_OF_MEMORY;
  EXPECT_THROW(sum(total, ones), OutOfMemory);
  ledger().allocation_error = CUDA_SUCCESS;
  EXPECT_EQ(ledger().launches, before.launches);
  sum(total, ones);
  EXPECT_EQ(total.item(), length);
  device().release_scratch();
  EXPECT_EQ(ledger().allocations - ledger().frees, before.allocations - before.frees);
}

TEST_F(HostCode, SaysThatTheDeviceIsLostAndLetsItsArraysGo) {
  {
    Array<int> array = device().upload(std::vector{1, 2, 3});
    const PreparedCall prepared = prepare_reverse(array, array);
    ledger().loss = CUDA_ERROR_ILLEGAL_ADDRESS;
    EXPECT_THROW(reverse(array), DeviceLost);
    EXPECT_THROW(prepared(), DeviceLost);
    EXPECT_THROW(array.to_vector(), DeviceLost);
    EXPECT_THROW(device().synchronize(), DeviceLost);
    EXPECT_EQ(sum(std::vector{1, 2}).item(), 3);
  }
  ledger().loss = CUDA_SUCCESS;
}

TEST_F(HostCode, TakesADlpackTensorOnTheDeviceThatItNames) {
  CudaCaller other(1);
  std::int64_t extent = 3;
  testing::DlTensor tensor{other.upload({1, 2, 3, 4}), {2, 1}, 1, {0, 32, 1}, &extent, nullptr, 4};
  EXPECT_EQ(sum.as<std::int64_t>(tensor).item(), 9);
  extent = 1000;
  EXPECT_THROW(view(tensor), InvalidArgument);
}

}  // namespace
}  // namespace flipfold
