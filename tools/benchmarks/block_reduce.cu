// collectives.cl's work, by flipfold::reduce_over_group and by cub::BlockReduce. CUB gives its
// result to thread 0 alone, so here it is also passed to the others, as a kernel that went on would
// need.
#include <algorithm>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <vector>

#include "flipfold/collectives.cuh"

namespace {

constexpr int rounds = 64;

struct Multiply {
  __device__ uint4 operator()(uint4 l, uint4 r) const {
    return {l.x * r.x + l.y * r.z, l.x * r.y + l.y * r.w, l.z * r.x + l.w * r.z,
            l.z * r.y + l.w * r.w};
  }
};

template <int Block, bool Cub>
__device__ uint4 product_of(uint4 mine) {
  if constexpr (Cub) {
    using Reduce = cub::BlockReduce<uint4, Block>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ uint4 result;
    const uint4 product = Reduce(storage).Reduce(mine, Multiply());
    if (threadIdx.x == 0) result = product;
    __syncthreads();
    const uint4 shared = result;
    __syncthreads();
    return shared;
  } else {
    __shared__ flipfold::Scratch<uint4, Block> scratch;
    return flipfold::reduce_over_group(&scratch, mine, Multiply());
  }
}

template <int Block, bool Cub>
__global__ __launch_bounds__(Block) void multiply_rows(unsigned* output) {
  uint4 product = {1, 1, 0, 1};
  for (int round = 0; round < rounds; ++round) {
    const unsigned x = product.y + threadIdx.x;
    const unsigned y = product.z ^ blockIdx.x;
    product = product_of<Block, Cub>({1 + x * y, x, y, 1});
  }
  if (threadIdx.x == Block - 1) output[blockIdx.x] = product.x ^ product.y ^ product.z ^ product.w;
}

/// False if the two disagree, or a call fails.
template <int Block>
bool measure() {
  constexpr int blocks = (1 << 22) / Block;
  unsigned* output = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  if (cudaMallocManaged(&output, 2 * blocks * sizeof(unsigned)) != cudaSuccess) return false;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times[2];
  for (int turn = 0; turn < 22; ++turn) {
    const int cub = turn % 2;
    cudaEventRecord(start);
    (cub != 0 ? multiply_rows<Block, true>
              : multiply_rows<Block, false>)<<<blocks, Block>>>(output + cub * blocks);
    cudaEventRecord(stop);
    if (cudaGetLastError() != cudaSuccess || cudaEventSynchronize(stop) != cudaSuccess)
      return false;
    cudaEventElapsedTime(&times[cub].emplace_back(), start, stop);
  }
  for (std::vector<float>& one : times) std::sort(one.begin(), one.end());
  std::printf("blocks of %4d: %.3f ms; cub::BlockReduce takes %.2fx\n", Block, times[0][5],
              times[1][5] / times[0][5]);
  return std::equal(output, output + blocks, output + blocks);
}

}  // namespace

int main() {
  if (int devices = 0; cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    std::puts("There is no CUDA device.");
    return 77;
  }
  if (measure<32>() && measure<256>() && measure<1024>()) return 0;
  std::puts("A launch failed, or the two products differ.");
  return 1;
}
