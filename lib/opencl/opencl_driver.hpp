#pragma once

#include <memory>

#include "device/driver.hpp"
#include "opencl/runtime.hpp"

namespace flipfold::detail::opencl {

/// `queue` becomes the device's own. Throws what the bindings do.
std::shared_ptr<device::Driver> make_driver(const cl::CommandQueue& queue,
                                            const device::Traits& traits);

}  // namespace flipfold::detail::opencl
