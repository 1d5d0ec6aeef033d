#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include <memory>

#include "device/driver.hpp"
#include "flipfold/error.hpp"

namespace flipfold::detail::opencl {

/// `queue` becomes the device's own. Throws what the bindings do.
std::shared_ptr<device::Driver> make_driver(const cl::CommandQueue& queue,
                                            const device::Traits& traits);

/// Runs `call`, and turns what the bindings throw into flipfold's own errors.
auto translated(const auto& call) {
  try {
    return call();
  } catch (const cl::Error& error) {
    const std::string what =
        std::string(error.what()) + " failed with OpenCL error " + std::to_string(error.err());
    if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY ||
        error.err() == CL_INVALID_BUFFER_SIZE) {
      throw OutOfMemory("the device has no room for a buffer: " + what);
    }
    if (error.err() == CL_DEVICE_NOT_AVAILABLE) throw DeviceLost("the device is lost: " + what);
    throw DeviceError(what);
  }
}

}  // namespace flipfold::detail::opencl
