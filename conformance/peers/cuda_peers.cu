// CUB and Thrust, each in its best ordinary form: raw pointers, 32-bit counts, scratch that is
// kept, and no wait that the library does not force. They have the recipes that the workloads use.
#include <cuda_fp16.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/reverse.h>
#include <thrust/transform.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <functional>
#include <stdexcept>

#include "peers/peer.hpp"

namespace flipfold::conformance {
namespace {

using Count = std::uint32_t;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// One block of device memory that only grows. It is also an allocator for Thrust, whose algorithms
/// here take one block at a time.
class Scratch {
 public:
  using value_type = char;

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_ != nullptr) cudaFree(memory_);
  }

  char* allocate(std::size_t bytes) {
    if (lent_) throw std::runtime_error("the scratch was asked for twice");
    if (memory_ == nullptr || bytes > size_) {
      check(cudaFree(memory_));
      memory_ = nullptr;
      check(cudaMalloc(&memory_, bytes + 1));
      size_ = bytes;
    }
    lent_ = true;
    return memory_;
  }
  void deallocate(char* /*memory*/, std::size_t /*bytes*/) { lent_ = false; }

 private:
  char* memory_ = nullptr;
  std::size_t size_ = 0;
  bool lent_ = false;
};

/// A call that is given its problem and its scratch, and whose device is set once.
class Call : public PeerCall {
 public:
  explicit Call(const RowsProblem& given) : problem(given) {}

  void run() final {
    if (!started_) {
      check(cudaSetDevice(problem.ordinal));
      start();
      started_ = true;
    }
    launch();
  }

 protected:
  virtual void start() {}
  virtual void launch() = 0;

  RowsProblem problem;
  Scratch scratch;

 private:
  bool started_ = false;
};

/// `algorithm(scratch, bytes, extremum)` follows CUB's rule: with no scratch it only sets the size.
class CubCall final : public Call {
 public:
  using Algorithm = std::function<cudaError_t(void*, std::size_t&, float*)>;

  CubCall(const RowsProblem& given, Algorithm algorithm)
      : Call(given), algorithm_(std::move(algorithm)) {}

 private:
  void start() override {
    extremum_ = reinterpret_cast<float*>(unwanted_.allocate(sizeof(float)));
    check(algorithm_(nullptr, bytes_, extremum_));
    storage_ = scratch.allocate(bytes_);
  }
  void launch() override { check(algorithm_(storage_, bytes_, extremum_)); }

  Algorithm algorithm_;
  Scratch unwanted_;  ///< ArgMax writes the value as well as the index.
  float* extremum_ = nullptr;
  void* storage_ = nullptr;
  std::size_t bytes_ = 0;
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

std::unique_ptr<PeerCall> cub_call(const RowsProblem& p, CubCall::Algorithm algorithm) {
  return std::make_unique<CubCall>(p, std::move(algorithm));
}

template <class T>
std::unique_ptr<PeerCall> cub_sum(const RowsProblem& p) {
  return cub_call(p, [p](void* scratch, std::size_t& bytes, float* /*extremum*/) {
    return cub::DeviceReduce::Sum(scratch, bytes, static_cast<const T*>(p.source),
                                  static_cast<T*>(p.destination), static_cast<Count>(p.length));
  });
}

std::unique_ptr<PeerCall> prepare_cub(const RowsProblem& p) {
  if (p.rows * p.length > UINT32_MAX) return nullptr;
  const auto* const in = static_cast<const float*>(p.source);
  auto* const out = static_cast<float*>(p.destination);
  const auto count = static_cast<Count>(p.length);

  if (p.rows > 1) {
    const auto starts =
        thrust::make_transform_iterator(thrust::counting_iterator<Count>(0), RowStart{count});
    const bool sums = p.recipe == "sum f32 f32";
    if (!sums && p.recipe != "max f32 f32") return nullptr;
    return cub_call(p, [=](void* scratch, std::size_t& bytes, float* /*extremum*/) {
      return sums ? cub::DeviceSegmentedReduce::Sum(scratch, bytes, in, out, p.rows, starts,
                                                    starts + 1)
                  : cub::DeviceSegmentedReduce::Max(scratch, bytes, in, out, p.rows, starts,
                                                    starts + 1);
    });
  }

  if (p.recipe == "sum f32 f32") return cub_sum<float>(p);
  if (p.recipe == "sum f64 f64") return cub_sum<double>(p);
  if (p.recipe == "sum i32 i32") return cub_sum<std::int32_t>(p);
  if (p.recipe == "sum f16 f16") {
    return cub_call(p, [=](void* scratch, std::size_t& bytes, float* /*extremum*/) {
      return cub::DeviceReduce::Reduce(scratch, bytes, static_cast<const __half*>(p.source),
                                       static_cast<__half*>(p.destination), count, PlusInFloat(),
                                       0.0F);
    });
  }
  if (p.recipe == "sum f32 f32 square") {
    return cub_call(p, [=](void* scratch, std::size_t& bytes, float* /*extremum*/) {
      return cub::DeviceReduce::TransformReduce(scratch, bytes, in, out, count,
                                                ::cuda::std::plus<>(), Square(), 0.0F);
    });
  }
  if (p.recipe == "max f32 f32") {
    return cub_call(p, [=](void* scratch, std::size_t& bytes, float* /*extremum*/) {
      return cub::DeviceReduce::Max(scratch, bytes, in, out, count);
    });
  }
  if (p.recipe == "argmax f32 i64") {
    return cub_call(p, [=](void* scratch, std::size_t& bytes, float* extremum) {
      return cub::DeviceReduce::ArgMax(scratch, bytes, in, extremum,
                                       static_cast<std::int64_t*>(p.destination), p.length);
    });
  }
  return nullptr;
}

template <class T>
class ThrustReverse final : public Call {
 public:
  using Call::Call;

 private:
  void launch() override {
    T* const in = static_cast<T*>(problem.source);
    if (problem.destination == problem.source) {
      thrust::reverse(thrust::cuda::par_nosync, in, in + problem.length);
    } else {
      thrust::reverse_copy(thrust::cuda::par_nosync, in, in + problem.length,
                           static_cast<T*>(problem.destination));
    }
  }
};

/// It returns its result to the host, and so has to wait.
class ThrustSum final : public Call {
 public:
  using Call::Call;

  void deliver() override {
    check(cudaMemcpy(problem.destination, &total_, sizeof total_, cudaMemcpyHostToDevice));
  }

 private:
  void launch() override {
    const auto* const in = static_cast<const float*>(problem.source);
    total_ = thrust::reduce(thrust::cuda::par_nosync(scratch), in, in + problem.length);
  }

  float total_ = 0;
};

struct SumOfFour {
  __device__ float operator()(float4 x) const { return (x.x + x.y) + (x.z + x.w); }
};

struct MaxOfFour {
  __device__ float operator()(float4 x) const { return fmaxf(fmaxf(x.x, x.y), fmaxf(x.z, x.w)); }
};

/// CUB gives each row a whole block, so for rows of four its users would write this.
template <class Fold>
class ThrustFours final : public Call {
 public:
  using Call::Call;

 private:
  void launch() override {
    const auto* const in = static_cast<const float4*>(problem.source);
    thrust::transform(thrust::cuda::par_nosync, in, in + problem.rows,
                      static_cast<float*>(problem.destination), Fold());
  }
};

std::unique_ptr<PeerCall> prepare_thrust(const RowsProblem& p) {
  if (p.length == 4 && reinterpret_cast<std::uintptr_t>(p.source) % sizeof(float4) == 0) {
    if (p.recipe == "sum f32 f32") return std::make_unique<ThrustFours<SumOfFour>>(p);
    if (p.recipe == "max f32 f32") return std::make_unique<ThrustFours<MaxOfFour>>(p);
  }
  if (p.rows > 1) return nullptr;
  if (p.recipe == "reverse 4") return std::make_unique<ThrustReverse<std::uint32_t>>(p);
  if (p.recipe == "reverse 8") return std::make_unique<ThrustReverse<std::uint64_t>>(p);
  if (p.recipe == "sum f32 f32") return std::make_unique<ThrustSum>(p);
  return nullptr;
}

std::string dotted(int version) {
  return std::to_string(version / 100000) + "." + std::to_string(version / 100 % 1000) + "." +
         std::to_string(version % 100);
}

}  // namespace
}  // namespace flipfold::conformance

void flipfold_add_peers(std::vector<flipfold::conformance::Peer>* peers) {
  using namespace flipfold::conformance;
  peers->push_back({"cub", dotted(CUB_VERSION), prepare_cub});
  peers->push_back({"thrust", dotted(THRUST_VERSION), prepare_thrust});
}
