// Eigen's Tensor module, on a pool of threads. Each rank, type and number of dims is a template of
// its own, so this has few types.
#define EIGEN_USE_THREADS
#include <thread>
#include <unsupported/Eigen/CXX11/Tensor>

#include "flipfold_adapter.hpp"

namespace {

namespace ff = flipfold::adapter;

template <class T, int Rank>
auto tensor(T* data, const ff::Integers& shape) {
  Eigen::DSizes<Eigen::Index, Rank> extents;
  for (int d = 0; d < Rank; ++d) extents[d] = shape[d];
  return Eigen::TensorMap<Eigen::Tensor<T, Rank, Eigen::RowMajor>>(data, extents);
}

class EigenTensor final : public ff::HostAdapter {
 public:
  ff::Description describe() override {
    const std::string dense = " checks=none ranks=1:4 layouts=offset out_layouts=offset forms=into";
    const std::string some = dense + " dims=omitted,every,one,two results=default options=keepdims";
    return {.name = "eigen",
            .version = std::to_string(EIGEN_WORLD_VERSION) + "." +
                       std::to_string(EIGEN_MAJOR_VERSION) + "." +
                       std::to_string(EIGEN_MINOR_VERSION),
            .supports = {"ops=reverse types=u8,i32,f32 options=empty" + dense,
                         "ops=sum types=f32" + some + ",empty differences=positive-zero-sum",
                         "ops=max types=f32" + some + " differences=unordered-zeros",
                         "ops=argmax types=f32" + dense +
                             " dims=omitted,every,one options=keepdims "
                             "differences=unordered-zeros,unordered-nan"}};
  }

  void run(const Call& call) override {
    switch (call.source.shape.size()) {
      case 1: return run_at_rank<1>(call);
      case 2: return run_at_rank<2>(call);
      case 3: return run_at_rank<3>(call);
      default: return run_at_rank<4>(call);
    }
  }

 private:
  template <int Rank>
  void run_at_rank(const Call& call) {
    if (call.op == "reverse") {
      if (call.source.type == "u8") return reverse<std::uint8_t, Rank>(call);
      return call.source.type == "i32" ? reverse<std::int32_t, Rank>(call)
                                       : reverse<float, Rank>(call);
    }
    ff::Integers reduced;
    ff::Integers kept;
    for (int d = 0; d < Rank; ++d) {
      if (call.along(d)) {
        reduced.push_back(d);
      } else {
        kept.push_back(call.source.shape[d]);
      }
    }
    if (kept.empty()) return reduce<Rank, Rank>(call, reduced, kept);
    if constexpr (Rank > 2) {
      if (reduced.size() == 2) return reduce<Rank, 2>(call, reduced, kept);
    }
    reduce<Rank, 1>(call, reduced, kept);
  }

  template <class T, int Rank>
  void reverse(const Call& call) {
    Eigen::array<bool, Rank> flips{};
    for (int d = 0; d < Rank; ++d) flips[d] = call.along(d);
    tensor<T, Rank>(call.destination.data<T>(), call.source.shape).device(device_) =
        tensor<T, Rank>(call.source.data<T>(), call.source.shape).reverse(flips);
  }

  template <int Rank, int Count>
  void reduce(const Call& call, const ff::Integers& reduced, const ff::Integers& kept) {
    const auto source = tensor<float, Rank>(call.source.data<float>(), call.source.shape);
    if (call.op == "argmax") {
      auto positions =
          tensor<Eigen::Index, Rank - Count>(call.destination.data<Eigen::Index>(), kept);
      if constexpr (Count == Rank) {
        positions.device(device_) = source.argmax();
      } else if constexpr (Count == 1) {
        positions.device(device_) = source.argmax(reduced[0]);
      }
      return;
    }
    Eigen::array<Eigen::Index, Count> dims{};
    std::copy(reduced.begin(), reduced.end(), dims.begin());
    auto result = tensor<float, Rank - Count>(call.destination.data<float>(), kept);
    if (call.op == "sum") {
      result.device(device_) = source.sum(dims);
    } else {
      result.device(device_) = source.template maximum<decltype(dims), Eigen::PropagateNaN>(dims);
    }
  }

  Eigen::ThreadPool pool_{static_cast<int>(std::thread::hardware_concurrency())};
  Eigen::ThreadPoolDevice device_{&pool_, pool_.NumThreads()};
};

}  // namespace

int main() { return ff::serve<EigenTensor>(); }
