// A program that uses CUDA itself, for tests of flipfold beside it.
#pragma once

#include <vector>

#include "cuda/driver_api.hpp"

namespace flipfold::testing {

/// It frees what it made when it goes, and between its calls leaves no context current.
class CudaCaller {
  template <class Pointer>
  using Function = detail::cuda::Function<Pointer>;

 public:
  explicit CudaCaller(int ordinal = 0) {
    CUdevice device = 0;
    api.call(api.cuDeviceGet, &device, ordinal);
    api.call(api.cuDevicePrimaryCtxRetain, &context, device);
  }
  CudaCaller(const CudaCaller&) = delete;
  CudaCaller& operator=(const CudaCaller&) = delete;
  ~CudaCaller() {  // NOLINT(bugprone-exception-escape): it would end a test that is already lost
    call(api.cuCtxSynchronize);
    for (const CUdeviceptr pointer : allocations_) call(api.cuMemFree, pointer);
    for (CUstream one : streams_) call(cuStreamDestroy, one);
  }

  void call(const auto& function, auto... arguments) const {
    const detail::cuda::CurrentContext current(api, context);
    api.call(function, arguments...);
  }

  /// One that does not wait for the legacy stream.
  CUstream stream() {
    call(cuStreamCreate, &streams_.emplace_back(), CU_STREAM_NON_BLOCKING);
    return streams_.back();
  }

  int* upload(const std::vector<int>& values) {
    call(api.cuMemAlloc, &allocations_.emplace_back(), values.size() * sizeof(int));
    call(api.cuMemcpyHtoD, allocations_.back(), values.data(), values.size() * sizeof(int));
    call(api.cuStreamSynchronize, nullptr);
    return reinterpret_cast<int*>(allocations_.back());  // NOLINT(performance-no-int-to-ptr)
  }

  /// It waits for the legacy stream alone.
  std::vector<int> download(const int* from, std::size_t count) const {
    std::vector<int> values(count);
    call(api.cuMemcpyDtoH, values.data(), reinterpret_cast<CUdeviceptr>(from), count * sizeof(int));
    return values;
  }

  // NOLINTBEGIN(readability-identifier-naming)
  const detail::cuda::DriverApi& api = detail::cuda::driver_api();
  const detail::cuda::SharedLibrary& library = api.library;
  FLIPFOLD_FUNCTION(cuStreamCreate);
  FLIPFOLD_FUNCTION(cuStreamDestroy);
  FLIPFOLD_FUNCTION(cuStreamBeginCapture);
  FLIPFOLD_FUNCTION(cuStreamEndCapture);
  FLIPFOLD_FUNCTION(cuGraphInstantiate);
  FLIPFOLD_FUNCTION(cuGraphLaunch);
  FLIPFOLD_FUNCTION(cuGraphDestroy);
  FLIPFOLD_FUNCTION(cuGraphExecDestroy);
  // NOLINTEND(readability-identifier-naming)
  CUcontext context = nullptr;

 private:
  std::vector<CUdeviceptr> allocations_;
  std::vector<CUstream> streams_;
};

}  // namespace flipfold::testing
