// The host's side of collectives.h and collectives.cuh.
#pragma once

#include <cstddef>
#include <string_view>

#include "flipfold/export.hpp"

namespace flipfold::collectives {

/// The text of both headers, to put in front of a kernel that OpenCL or NVRTC is to compile.
FLIPFOLD_API std::string_view source();

/// The scratch of one group, for `clSetKernelArg`.
constexpr std::size_t opencl_scratch_bytes(std::size_t value_bytes, std::size_t group_size) {
  return value_bytes * group_size;
}

/// The same for a launch's dynamic shared memory.
constexpr std::size_t cuda_scratch_bytes(std::size_t value_bytes, std::size_t block_threads) {
  return value_bytes * ((block_threads + 31) / 32);
}

}  // namespace flipfold::collectives
