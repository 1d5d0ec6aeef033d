// flipfold beside the CUDA runtime, on a program's own memory and stream.
#include <cuda_runtime_api.h>

#include <flipfold/cuda.hpp>
#include <flipfold/flipfold.hpp>
#include <iostream>
#include <vector>

namespace ff = flipfold;

int main() try {
  auto gpu = ff::Device::open("cuda");

  std::vector<float> host{1, 2, 3, 4, 5, 6, 0, 0};
  const std::size_t bytes = host.size() * sizeof(float);
  void* memory = nullptr;
  cudaStream_t stream = nullptr;
  if (cudaMalloc(&memory, bytes) != cudaSuccess || cudaStreamCreate(&stream) != cudaSuccess)
    return 1;
  auto* const pointer = static_cast<float*>(memory);
  cudaMemcpyAsync(pointer, host.data(), bytes, cudaMemcpyHostToDevice, stream);

  auto matrix = ff::cuda::view(gpu, pointer, {2, 3});
  auto totals = ff::cuda::view(gpu, pointer + 6, {2});
  ff::sum(totals, matrix, {.dims = {1}, .queue = ff::cuda::stream(stream)});

  cudaMemcpyAsync(host.data(), pointer, bytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  std::cout << host[6] << " " << host[7] << "\n";  // prints: 6 15
  cudaStreamDestroy(stream);
  cudaFree(memory);
} catch (const ff::DeviceNotFound& error) {
  std::cerr << error.what() << "\n";
  return 77;
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
