// What a call on the CPU takes from the heap. It is a program of its own, to replace `new`.
#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <thread>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/memory_limit.hpp"

namespace {
std::atomic<int> allocations = 0;
std::atomic<int> releases = 0;
std::atomic<int> refused_allocation = -1;
}  // namespace

void* operator new(std::size_t bytes) {
  if (int next = allocations; refused_allocation.compare_exchange_strong(next, -1))
    throw std::bad_alloc();
  ++allocations;
  void* const memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept {
  if (memory != nullptr) ++releases;
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }

namespace flipfold {
namespace {

/// Calls `visit(call)` with a reverse and three reductions along each dim, in two orders.
void for_each_call(const auto& visit) {
  const Shape shape{5000, 3, 70};
  const std::vector<double> numbers(std::size_t{5000} * 3 * 70, 1);
  for (const auto& source : {view(numbers, shape), view(numbers.data(), shape, {1, 5000, 15000})}) {
    for (const int dim : {0, 1, 2}) {
      Array<double> flipped = reversed(source);
      visit([&] { reverse(flipped, source, {.dims = {dim}, .threads = 2}); });
      for (const Op op : {Op::mean, Op::minmax, Op::argmax}) {
        const ReduceOptions options{.dims = {dim}, .threads = 2};
        const Layout layout = result_layout(op, detail::RawView(source).layout(), options);
        AnyArray result = Device::cpu().allocate(layout.element(), layout.shape());
        visit([&] { reduce(op, result, source, options); });
      }
    }
  }
}

TEST(Heap, IsNotUsedByAWarmCallIntoADestination) {
  for_each_call([](const auto& call) {
    call();
    const int before = allocations;
    call();
    EXPECT_EQ(allocations, before);
  });
}

TEST(Heap, GivesAColdCallUnderAMebibyteAThread) {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  for_each_call([&](const auto& call) {
    std::jthread([&] {
      const std::size_t before = in_use();
      call();
      EXPECT_LT(in_use(), before + (std::size_t{2} << 20));
    }).join();
  });
}

TEST(Heap, LosesNothingWhicheverAllocationFails) {
  std::vector<int> numbers(1 << 18, 1);
  const auto all = view(numbers);
  const auto calls = [&] {
    reverse(all.slice(0, 1, 100), all.slice(0, 0, 99));
    const auto prepared = prepare_reverse(all.slice(0, 1, 100), all.slice(0, 0, 99));
    return sum(reversed(all), {.threads = 2}).item() +
           reduce(reduction(std::plus()), all, {.threads = 2}).item();
  };
  ASSERT_EQ(calls(), 2 << 18);
  int failures = 0;
  for (bool failed = true; failed; failures += failed ? 1 : 0) {
    const int held = allocations - releases;
    refused_allocation = allocations + failures;
    try {
      failed = calls() != 2 << 18;
    } catch (const std::bad_alloc&) {
      failed = true;
    }
    refused_allocation = -1;
    EXPECT_EQ(allocations - releases, held);
    ASSERT_EQ(calls(), 2 << 18);
  }
  EXPECT_GT(failures, 5);
}

TEST(Heap, RunsOutWithATypedErrorThatWritesNothing) {
  constexpr std::int64_t count = 40 << 20;
  std::vector<std::int16_t> numbers(count);
  numbers[0] = 1;
  const auto all = view(numbers);
  const auto shift = [&] {
    reverse(all.slice(0, 1, count), all.slice(0, 0, count - 1), {.threads = 1});
  };

  {
    const testing::MemoryLimit limit(count / 4);
    EXPECT_THROW(shift(), OutOfMemory);
    EXPECT_THROW(static_cast<void>(reversed(all)), OutOfMemory);
  }
  EXPECT_EQ(numbers.back(), 0);
  shift();
  EXPECT_EQ(numbers.back(), 1);
}

}  // namespace
}  // namespace flipfold
