// What only the stand-in can show of the back end: its ledger of driver calls, and a second device.
#include <gtest/gtest.h>

#include <cstdlib>
#include <new>
#include <vector>

#include "cuda/stand_in/ledger.hpp"
#include "device/workspace.hpp"
#include "flipfold/cuda.hpp"
#include "flipfold/flipfold.hpp"
#include "testing/cuda_caller.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"

namespace {

/// Set while this thread's use of the heap is being counted.
thread_local const stand_in::Ledger* watched = nullptr;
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
  static const stand_in::Ledger& ledger() {
    void* const function = detail::cuda::driver_api().library.find("stand_in_ledger");
    return *reinterpret_cast<decltype(&stand_in_ledger)>(function)();
  }

  static void expect_only_launches(int count, const auto& call) {
    stand_in::Ledger expected = ledger();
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
  expect_only_launches(3, call);
  expect_only_launches(2, prepare_reduce(Op::max, cuda::view(device(), total, {}),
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

}  // namespace
}  // namespace flipfold
