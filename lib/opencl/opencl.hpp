// Finding and opening OpenCL devices. A build without OpenCL links absent.cpp behind this header.
#pragma once

#include <memory>
#include <string_view>

#include "core/backend.hpp"

namespace flipfold::detail::opencl {

/// Adds every device, or the reason that there is none.
void list_devices(DeviceList& list);

/// `selector` is empty, an index, or part of a device's or platform's name in any case.
std::shared_ptr<Backend> open(std::string_view selector);

}  // namespace flipfold::detail::opencl
