// The emulated devices' global memory. A device pointer is the host's address.
#pragma once

#include <cstddef>
#include <cstdint>

namespace emulator {

struct Allocation {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  int ordinal = 0;

  bool holds(std::uintptr_t address, std::size_t bytes) const {
    return bytes <= size && address - start <= size - bytes;
  }
};

std::uintptr_t allocate(std::size_t size, int ordinal);
void release(std::uintptr_t start);
/// One of size 0 if the address is in none.
Allocation allocation_at(std::uintptr_t address);

}  // namespace emulator
