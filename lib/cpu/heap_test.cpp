// What a call on the CPU takes from the heap. It is a program of its own, to replace `new`.
#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>
#include <thread>
#include <vector>

#include "flipfold/flipfold.hpp"

namespace {
std::atomic<int> allocations = 0;
}

void* operator new(std::size_t bytes) {
  ++allocations;
  void* const memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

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

}  // namespace
}  // namespace flipfold
