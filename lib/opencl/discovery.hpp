// Which OpenCL devices there are, and what each can do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/traits.hpp"
#include "opencl/runtime.hpp"

namespace flipfold::detail::opencl {

struct Found {
  cl::Device device;
  device::Traits traits;
  bool is_gpu;
  std::string lack;  ///< Why flipfold cannot use it. Empty if it can.
};

struct Discovery {
  std::vector<Found> devices;
  std::string why_none;  ///< Set if there are none.
};

/// Throws what the bindings do.
Found describe(const cl::Device& device, std::string id);

Discovery discover();

/// `selector` is as for `open`. Throws DeviceNotFound.
const Found& select(const Discovery& found, std::string_view selector);

}  // namespace flipfold::detail::opencl
