// CUB and Thrust, each in its best ordinary form: raw pointers, 32-bit counts, scratch that is
// kept, and no wait that the library does not force. They have the recipes that the workloads use.
//
// usage: cub (cub | thrust) [cuda | cuda:N]
#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/reverse.h>
#include <thrust/transform.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "flipfold_adapter.hpp"

namespace {

namespace ff = flipfold::adapter;
using Count = std::uint32_t;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

struct CudaFree {
  void operator()(std::byte* memory) const { cudaFree(memory); }
};
using DeviceBytes = std::unique_ptr<std::byte, CudaFree>;

DeviceBytes device_bytes(std::size_t size) {
  std::byte* memory = nullptr;
  check(cudaMalloc(&memory, size + 1));
  return DeviceBytes(memory);
}

/// One block that only grows. It is also an allocator for Thrust, whose reduce takes one block.
class Scratch {
 public:
  using value_type = char;

  char* allocate(std::size_t bytes) {
    if (memory_ == nullptr || bytes > size_) {
      memory_ = device_bytes(bytes);
      size_ = bytes;
    }
    return reinterpret_cast<char*>(memory_.get());
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) {}

 private:
  DeviceBytes memory_;
  std::size_t size_ = 0;
};

const char* const dense = " checks=none layouts=offset out_layouts=offset elements=0:4294967295";

class CudaAdapter : public ff::Adapter<DeviceBytes> {
 public:
  explicit CudaAdapter(const std::string& id) {
    if (id != "cuda" && id.rfind("cuda:", 0) != 0)
      throw std::runtime_error("there is no device " + id);
    if (id != "cuda") ordinal_ = std::stoi(id.substr(5));
    check(cudaSetDevice(ordinal_));
  }

  Buffer upload(const std::byte* bytes, std::size_t size) override {
    Buffer buffer = device_bytes(size);
    check(cudaMemcpy(buffer.get(), bytes, size, cudaMemcpyHostToDevice));
    return buffer;
  }

  void synchronize() override { check(cudaDeviceSynchronize()); }

  void download(const Buffer& buffer, std::byte* bytes, std::size_t size) override {
    check(cudaMemcpy(bytes, buffer.get(), size, cudaMemcpyDeviceToHost));
  }

 protected:
  ff::Description described(const char* name, int version,
                            std::vector<std::string> supports) const {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal_));
    for (std::string& line : supports) line += dense;
    return {name,
            std::to_string(version / 100000) + "." + std::to_string(version / 100 % 1000) + "." +
                std::to_string(version % 100),
            std::move(supports), "cuda:" + std::to_string(ordinal_), properties.name};
  }

  Scratch scratch;

 private:
  int ordinal_ = 0;
};

struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

/// For any mix of floats and halves.
struct PlusInFloat {
  __host__ __device__ float operator()(float a, float b) const { return a + b; }
};

struct RowStart {
  Count length;
  __host__ __device__ Count operator()(Count row) const { return row * length; }
};

class Cub final : public CudaAdapter {
 public:
  using CudaAdapter::CudaAdapter;

  ff::Description describe() override {
    const std::string sums =
        " results=input forms=into differences=positive-zero-sum options=keepdims,empty";
    const std::string compares =
        " types=f32 forms=into differences=unordered-zeros,unordered-nan,finite-for-nothing "
        "options=keepdims";
    return described("cub", CUB_VERSION,
                     {"ops=sum types=i32,f16,f32,f64 dims=omitted,every" + sums,
                      "ops=sum types=f32 dims=omitted,every maps=square" + sums + ",map",
                      "ops=sum types=f32 dims=last" + sums,
                      "ops=max dims=omitted,every,last" + compares + ",empty",
                      "ops=argmax dims=omitted,every" + compares});
  }

  // With no scratch, a call only says how much it needs.
  void prepare(const Call& call) override {
    check(reduce(call, nullptr));
    storage_ = scratch.allocate(bytes_);
  }

  void run(const Call& call) override { check(reduce(call, storage_)); }

 private:
  template <class T>
  cudaError_t sum(const Call& call, void* storage) {
    return cub::DeviceReduce::Sum(storage, bytes_, call.source.data<const T>(),
                                  call.destination.data<T>(),
                                  static_cast<Count>(call.source.size()));
  }

  cudaError_t reduce(const Call& call, void* storage) {
    const auto* const in = call.source.data<const float>();
    auto* const out = call.destination.data<float>();
    const auto count = static_cast<Count>(call.source.size());
    if (const std::int64_t rows = call.destination.size(); rows != 1) {
      const auto starts = thrust::make_transform_iterator(
          thrust::counting_iterator<Count>(0),
          RowStart{rows == 0 ? 0 : static_cast<Count>(count / rows)});
      return call.op == "sum" ? cub::DeviceSegmentedReduce::Sum(storage, bytes_, in, out, rows,
                                                                starts, starts + 1)
                              : cub::DeviceSegmentedReduce::Max(storage, bytes_, in, out, rows,
                                                                starts, starts + 1);
    }
    if (call.op == "max") return cub::DeviceReduce::Max(storage, bytes_, in, out, count);
    if (call.op == "argmax") {
      return cub::DeviceReduce::ArgMax(storage, bytes_, in,
                                       reinterpret_cast<float*>(extremum_.get()),
                                       call.destination.data<std::int64_t>(), count);
    }
    if (call.map == "square") {
      return cub::DeviceReduce::TransformReduce(storage, bytes_, in, out, count,
                                                cuda::std::plus<>(), Square(), 0.0F);
    }
    if (call.source.type == "f16") {
      return cub::DeviceReduce::Reduce(storage, bytes_, call.source.data<const __half>(),
                                       call.destination.data<__half>(), count, PlusInFloat(), 0.0F);
    }
    if (call.source.type == "i32") return sum<std::int32_t>(call, storage);
    return call.source.type == "f64" ? sum<double>(call, storage) : sum<float>(call, storage);
  }

  DeviceBytes extremum_ = device_bytes(sizeof(float));  ///< ArgMax writes the value too.
  void* storage_ = nullptr;
  std::size_t bytes_ = 0;
};

struct SumOfFour {
  __device__ float operator()(float4 x) const { return (x.x + x.y) + (x.z + x.w); }
};

struct MaxOfFour {
  __device__ float operator()(float4 x) const { return fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, x.w)); }
};

class Thrust final : public CudaAdapter {
 public:
  using CudaAdapter::CudaAdapter;

  ff::Description describe() override {
    const std::string checked = " types=f32 results=input forms=into options=keepdims";
    return described(
        "thrust", THRUST_VERSION,
        {"ops=reverse types=i32,i64,f32,f64 dims=omitted,every forms=into,inplace options=empty",
         "ops=sum dims=omitted,every differences=positive-zero-sum" + checked + ",empty",
         "ops=sum,max dims=last differences=unordered-zeros,nan-skipped" + checked});
  }

  void run(const Call& call) override {
    total_.reset();
    if (call.op == "reverse") {
      return call.source.element_bytes == 4 ? reverse<std::uint32_t>(call)
                                            : reverse<std::uint64_t>(call);
    }
    if (call.op == "sum" &&
        call.destination.size() == 1) {  // It returns to the host, and so waits.
      const auto* const in = call.source.data<const float>();
      total_ = thrust::reduce(thrust::cuda::par_nosync(scratch), in, in + call.source.size());
      return;
    }
    return call.op == "sum" ? fold_fours(call, SumOfFour()) : fold_fours(call, MaxOfFour());
  }

  void deliver(const Call& call) override {
    if (total_)
      check(cudaMemcpy(call.destination.data<float>(), &*total_, sizeof(float),
                       cudaMemcpyHostToDevice));
  }

 private:
  template <class T>
  void reverse(const Call& call) {
    T* const first = call.source.data<T>();
    T* const last = first + call.source.size();
    if (call.form == "inplace") return thrust::reverse(thrust::cuda::par_nosync, first, last);
    thrust::reverse_copy(thrust::cuda::par_nosync, first, last, call.destination.data<T>());
  }

  /// CUB gives each row a whole block, so for rows of four its users would write this.
  template <class Fold>
  void fold_fours(const Call& call, Fold fold) {
    const std::int64_t rows = call.destination.size();
    if (call.source.size() != 4 * rows || call.source.offset % sizeof(float4) != 0) {
      throw ff::Unsupported("it folds only aligned rows of four");
    }
    const auto* const in = call.source.data<const float4>();
    thrust::transform(thrust::cuda::par_nosync, in, in + rows, call.destination.data<float>(),
                      fold);
  }

  std::optional<float> total_;
};

}  // namespace

int main(int argc, char** argv) {
  const char* const device = argc > 2 ? argv[2] : "cuda";
  return argc > 1 && std::string(argv[1]) == "thrust" ? ff::serve<Thrust>(device)
                                                      : ff::serve<Cub>(device);
}
