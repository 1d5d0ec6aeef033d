#pragma once

#include <memory>

#include "cuda/driver_api.hpp"
#include "cuda/nvrtc.hpp"
#include "device/driver.hpp"

namespace flipfold::detail::cuda {

/// A GPU, and how to compile for it.
struct Gpu {
  int ordinal;
  CUdevice device;
  Nvrtc nvrtc;
  Architecture architecture;
  device::Traits traits;
};

/// The traits of a GPU whose limits are the usual ones.
device::Traits gpu_traits(const DeviceInfo& info);

/// Retains the GPU's primary context, which it shares with the CUDA runtime, for the rest of the
/// process. Its own queue is the legacy default stream.
std::shared_ptr<device::Driver> make_driver(const Gpu& gpu);

}  // namespace flipfold::detail::cuda
