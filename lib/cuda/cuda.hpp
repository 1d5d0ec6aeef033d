// Finding and opening CUDA devices. A build without CUDA links absent.cpp behind this header.
#pragma once

#include <memory>
#include <string_view>

#include "core/backend.hpp"

namespace flipfold::detail::cuda {

/// Adds every device, and the reason for any that cannot be used. It makes no context.
void list_devices(DeviceList& list);

/// `selector` is empty or an index.
std::shared_ptr<Backend> open(std::string_view selector);

}  // namespace flipfold::detail::cuda
