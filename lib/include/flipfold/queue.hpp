#pragma once

#include <cstddef>
#include <cstdint>

namespace flipfold {

/// Where a call on a device is queued. The default is the device's own queue. `cuda::stream` in
/// cuda.hpp and `opencl::queue` in opencl.hpp name a caller's. It owns nothing.
struct Queue {
  enum class Kind : std::uint8_t { own, cuda, opencl };

  Kind kind = Kind::own;
  void* handle = nullptr;
  /// OpenCL's events: those that the call waits for, and where to put one that marks its end.
  const void* wait_list = nullptr;
  std::size_t wait_count = 0;
  void* done = nullptr;
};

}  // namespace flipfold
