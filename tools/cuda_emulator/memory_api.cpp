// The emulator's allocations and transfers.
#include <cstring>
#include <vector>

#include "api.hpp"
#include "memory.hpp"

using emulator::current_context;
using emulator::guarded;
using emulator::require;

namespace {

void* checked(CUdeviceptr pointer, std::size_t bytes) {
  require(emulator::allocation_at(pointer).holds(pointer, bytes), CUDA_ERROR_INVALID_VALUE,
          "a transfer reaches outside its allocation");
  return reinterpret_cast<void*>(pointer);
}

template <class T>
void give(void* to, T value) {
  *static_cast<T*>(to) = value;
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  return guarded([&] {
    emulator::forbid_during_capture();
    const auto error = static_cast<CUresult>(emulator_ledger()->allocation_error);
    require(error == CUDA_SUCCESS, error, "a test refuses the allocation");
    *pointer = emulator::allocate(bytes, current_context().ordinal);
    ++emulator_ledger()->allocations;
  });
}

// The documentation says that it may wait, so this does not.
CUresult cuMemFree(CUdeviceptr pointer) {
  return guarded([&] {
    emulator::forbid_during_capture();
    emulator::release(pointer);
    ++emulator_ledger()->frees;
  });
}

// From pageable memory, it returns once the bytes are staged.
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return guarded([&] {
    checked(to, bytes);
    const auto* const first = static_cast<const char*>(from);
    current_context().legacy().submit([to, staged = std::vector(first, first + bytes)] {
      std::memcpy(checked(to, staged.size()), staged.data(), staged.size());
    });
  });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  const CUresult waited = cuStreamSynchronize(nullptr);
  if (waited != CUDA_SUCCESS) return waited;
  return guarded([&] { std::memcpy(to, checked(from, bytes), bytes); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return guarded([&] {
    checked(to, bytes);
    emulator::stream_at(stream).submit([=] { std::memset(checked(to, bytes), value, bytes); });
  });
}

// A pointer that is not CUDA's is no error, and gets zeros.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** values,
                                CUdeviceptr pointer) {
  return guarded([&] {
    const emulator::Allocation allocation = emulator::allocation_at(pointer);
    const bool known = allocation.size != 0;
    for (unsigned i = 0; i < count; ++i) {
      switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
          give<unsigned>(values[i], known ? CU_MEMORYTYPE_DEVICE : 0);
          break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED: give<unsigned>(values[i], 0); break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: give<int>(values[i], allocation.ordinal); break;
        case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
          give<CUdeviceptr>(values[i], known ? pointer : 0);
          break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
          give<CUdeviceptr>(values[i], allocation.start);
          break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: give<std::size_t>(values[i], allocation.size); break;
        default: require(false, CUDA_ERROR_NOT_SUPPORTED, "no such attribute here");
      }
    }
  });
}
