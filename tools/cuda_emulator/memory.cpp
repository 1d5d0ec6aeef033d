#include "memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "fault.hpp"

namespace emulator {
namespace {

constexpr std::size_t largest = std::size_t{8} << 30;
/// A stray access lands in this gap, and not in the next allocation. It also leaves a start with
/// no more alignment than CUDA promises.
constexpr std::size_t gap = 256;
/// New memory is not zero. A huge allocation is left mostly untouched, so that it costs nothing.
constexpr std::size_t poisoned = std::size_t{16} << 20;

std::map<std::uintptr_t, Allocation>& allocations() {
  static auto* const all = new std::map<std::uintptr_t, Allocation>;
  return *all;
}

}  // namespace

std::uintptr_t allocate(std::size_t size, int ordinal) {
  require(size != 0, CUDA_ERROR_INVALID_VALUE, "the size is 0");
  require(size <= largest, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
  void* const pages = mmap(nullptr, size + gap, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "out of memory");
  std::memset(pages, 0xa5, std::min(size + gap, poisoned));
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(pages) + gap;
  allocations()[start] = {start, size, ordinal};
  return start;
}

void release(std::uintptr_t start) {
  const auto node = allocations().extract(start);
  require(!node.empty(), CUDA_ERROR_INVALID_VALUE, "no allocation starts there");
  munmap(reinterpret_cast<void*>(start - gap), node.mapped().size + gap);
}

Allocation allocation_at(std::uintptr_t address) {
  auto after = allocations().upper_bound(address);
  if (after == allocations().begin()) return {};
  const Allocation& nearest = (--after)->second;
  return nearest.holds(address, 1) ? nearest : Allocation{};
}

}  // namespace emulator
