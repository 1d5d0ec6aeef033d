#include "cuda/driver_api.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "core/text.hpp"
#include "device/fork_check.hpp"
#include "device/large_stack.hpp"

namespace flipfold::detail::cuda {
namespace {

/// After one of these a context refuses all work, until the process ends. Those that are given as
/// numbers have no name in the headers of CUDA 12.0.
constexpr auto sticky_errors = std::to_array<int>({
    CUDA_ERROR_ECC_UNCORRECTABLE,
    226,  // CUDA_ERROR_CONTAINED
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_LAUNCH_FAILED,
    721,  // CUDA_ERROR_TENSOR_MEMORY_LEAK
    CUDA_ERROR_MPS_CLIENT_TERMINATED,
    CUDA_ERROR_EXTERNAL_DEVICE,
});

const DriverApi* start() {
  std::unique_ptr<DriverApi> api;
  device::run_on_large_stack([&] {
    api =
        std::make_unique<DriverApi>(DriverApi{SharedLibrary("NVIDIA's driver", {"libcuda.so.1"})});
    try {
      api->call(api->cuInit, 0);
    } catch (const Error& error) {
      throw DeviceNotFound(concat("NVIDIA's driver did not start: ", error.what()));
    }
  });
  return api.release();
}

}  // namespace

void DriverApi::fail(const char* function, CUresult result) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  const bool known = cuGetErrorName.unchecked(result, &name) == CUDA_SUCCESS &&
                     cuGetErrorString.unchecked(result, &meaning) == CUDA_SUCCESS;
  const std::string what =
      known ? concat(function, " failed with ", name, ", ", meaning)
            : concat(function, " failed with CUDA error ", static_cast<int>(result));
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory("the device has no room: " + what);
  if (std::ranges::count(sticky_errors, static_cast<int>(result)) != 0)
    throw DeviceLost("the device is lost: " + what);
  throw DeviceError(what);
}

const DriverApi& driver_api() {
  // Never destroyed, so that an array in a static object can still be freed.
  static const auto* const api = start();
  static const device::ForkCheck fork_check;
  fork_check.require_not_forked("CUDA");
  return *api;
}

CurrentContext::CurrentContext(const DriverApi& api, CUcontext context) : api_(api) {
  CUcontext current = nullptr;
  api.call(api.cuCtxGetCurrent, &current);
  pushed_ = current != context;
  if (pushed_) api.call(api.cuCtxPushCurrent, context);
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  if (pushed_) api_.cuCtxPopCurrent.unchecked(&popped);
}

}  // namespace flipfold::detail::cuda
