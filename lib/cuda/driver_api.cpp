#include "cuda/driver_api.hpp"

#include "core/text.hpp"

namespace flipfold::detail::cuda {
namespace {

DriverApi start() {
  DriverApi api{SharedLibrary("NVIDIA's driver", {"libcuda.so.1"})};
  try {
    api.call(api.cuInit, 0);
  } catch (const Error& error) {
    throw DeviceNotFound(concat("NVIDIA's driver did not start: ", error.what()));
  }
  return api;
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
  throw DeviceError(what);
}

const DriverApi& driver_api() {
  // Never destroyed, so that an array in a static object can still be freed.
  static const auto* const api = new DriverApi(start());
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
