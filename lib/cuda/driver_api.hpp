// The functions of CUDA's driver API that the back end calls.
#pragma once

#include <cuda.h>

#include <string>

#include "cuda/shared_library.hpp"

namespace flipfold::detail::cuda {

struct DriverApi {
  SharedLibrary library;

  FLIPFOLD_FUNCTION(cuInit);
  FLIPFOLD_FUNCTION(cuDriverGetVersion);
  FLIPFOLD_FUNCTION(cuGetErrorName);
  FLIPFOLD_FUNCTION(cuGetErrorString);
  FLIPFOLD_FUNCTION(cuDeviceGetCount);
  FLIPFOLD_FUNCTION(cuDeviceGet);
  FLIPFOLD_FUNCTION(cuDeviceGetName);
  FLIPFOLD_FUNCTION(cuDeviceGetAttribute);
  FLIPFOLD_FUNCTION(cuDevicePrimaryCtxRetain);
  FLIPFOLD_FUNCTION(cuCtxGetCurrent);
  FLIPFOLD_FUNCTION(cuCtxPushCurrent);
  FLIPFOLD_FUNCTION(cuCtxPopCurrent);
  FLIPFOLD_FUNCTION(cuCtxSynchronize);
  FLIPFOLD_FUNCTION(cuMemAlloc);
  FLIPFOLD_FUNCTION(cuMemFree);
  FLIPFOLD_FUNCTION(cuMemcpyHtoD);
  FLIPFOLD_FUNCTION(cuMemcpyDtoH);
  FLIPFOLD_FUNCTION(cuMemsetD8Async);
  FLIPFOLD_FUNCTION(cuPointerGetAttributes);
  FLIPFOLD_FUNCTION(cuModuleLoadData);
  FLIPFOLD_FUNCTION(cuModuleGetFunction);
  FLIPFOLD_FUNCTION(cuModuleUnload);
  FLIPFOLD_FUNCTION(cuFuncGetAttribute);
  FLIPFOLD_FUNCTION(cuLaunchKernel);
  FLIPFOLD_FUNCTION(cuStreamGetId);
  FLIPFOLD_FUNCTION(cuStreamIsCapturing);
  FLIPFOLD_FUNCTION(cuStreamSynchronize);
  FLIPFOLD_FUNCTION(cuStreamWaitEvent);
  FLIPFOLD_FUNCTION(cuEventCreate);
  FLIPFOLD_FUNCTION(cuEventRecord);
  FLIPFOLD_FUNCTION(cuEventDestroy);

  /// Throws OutOfMemory, DeviceLost or DeviceError.
  template <class... Parameters>
  void call(const Function<CUresult (*)(Parameters...)>& function,
            std::type_identity_t<Parameters>... arguments) const {
    const CUresult result = function.unchecked(arguments...);
    if (result != CUDA_SUCCESS) fail(function.name, result);
  }

  [[noreturn]] void fail(const char* function, CUresult result) const;
};

/// The system's driver, loaded and initialised once. Throws DeviceNotFound, or DeviceLost in the
/// child of a fork.
const DriverApi& driver_api();

/// Makes a context current while it lives, and then puts back the one that was.
class CurrentContext {
 public:
  CurrentContext(const DriverApi& api, CUcontext context);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();

 private:
  const DriverApi& api_;
  bool pushed_;
};

}  // namespace flipfold::detail::cuda
