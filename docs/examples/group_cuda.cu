// A kernel of your own that uses the collectives: a block of 8 x 5 threads finds a row's range.
#include <thrust/iterator/transform_iterator.h>

#include <cstdio>
#include <flipfold/collectives.cuh>

struct Range {
  __host__ __device__ Range(float x) : low(x), high(x) {}
  float low, high;
};

struct Halve {
  __host__ __device__ float operator()(float x) const { return x / 2; }
};

__global__ void find_range(float* result, const float* row, int length) {
  __shared__ flipfold::Scratch<Range, 40> scratch;
  const auto widen = [](Range a, Range b) {
    a.low = fminf(a.low, b.low);
    a.high = fmaxf(a.high, b.high);
    return a;
  };
  const auto halves = thrust::make_transform_iterator(row, Halve());
  const Range range = flipfold::joint_reduce(&scratch, halves, halves + length, Range(0), widen);
  const Range threads = flipfold::reduce_over_group(&scratch, Range(threadIdx.y), widen);
  const float total = flipfold::joint_reduce(&scratch, halves, halves + length,
                                             [](float a, float b) { return a + b; });
  if (threadIdx.x == 7 && threadIdx.y == 4) {
    result[0] = range.high;
    result[1] = threads.high;
    result[2] = total;
  }
}

int main() {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  float* memory = nullptr;
  if (cudaMallocManaged(&memory, 103 * sizeof(float)) != cudaSuccess) return 1;
  for (int i = 0; i < 100; ++i) memory[3 + i] = i + 1;
  find_range<<<1, dim3(8, 5)>>>(memory, memory + 3, 100);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  std::printf("%g %g %g\n", memory[0], memory[1], memory[2]);  // prints: 50 4 2525
}
