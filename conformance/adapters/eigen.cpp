// Eigen's Tensor module, on a pool of threads. Each rank, type and number of dims is a template of
// its own, so beyond f32 this has only those that the workloads use.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored \
    "-Wmaybe-uninitialized"  // GCC 12 says so of its own AVX-512 headers.
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif
#define EIGEN_USE_THREADS
#include <functional>
#include <thread>
#include <unsupported/Eigen/CXX11/Tensor>

#include "flipfold_adapter.hpp"

namespace {

namespace ff = flipfold::adapter;
using Action = std::function<void()>;

template <class T, int Rank>
auto tensor(T* data, const ff::Integers& shape) {
  Eigen::DSizes<Eigen::Index, Rank> extents;
  for (int d = 0; d < Rank; ++d) extents[d] = shape[d];
  return Eigen::TensorMap<Eigen::Tensor<T, Rank, Eigen::RowMajor>>(data, extents);
}

class EigenTensor final : public ff::HostAdapter {
 public:
  ff::Description describe() override {
    const std::string dense = " checks=none layouts=offset out_layouts=offset threads=1:1024";
    const std::string into = dense + " ranks=1:4 forms=into";
    const std::string some = into + " dims=omitted,every,one,two results=default options=keepdims";
    const std::string flat =
        into + " dims=omitted,every results=input differences=positive-zero-sum";
    return {
        .name = "eigen",
        .version = std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) +
                   "." + std::to_string(EIGEN_MINOR_VERSION),
        .supports = {
            "ops=reverse types=u8,f32 options=empty ranks=1:4 forms=into,inplace" + dense,
            "ops=reverse types=i32,i64 options=empty ranks=1 forms=into,inplace" + dense,
            "ops=sum types=f32" + some + ",empty differences=positive-zero-sum",
            "ops=sum types=i32,f16,f64 options=keepdims" + flat,
            "ops=sum types=f32 options=keepdims,map maps=square" + flat,
            "ops=sum types=u8 ranks=3 forms=into dims=two results=default options=keepdims" + dense,
            "ops=max types=f32" + some + " differences=unordered-zeros",
            "ops=argmax types=f32" + into +
                " dims=omitted,every,one options=keepdims "
                "differences=unordered-zeros,unordered-nan"}};
  }

  void prepare(const Call& call) override {
    device_.emplace(&pool_, std::min<int>(call.threads.value_or(1024), pool_.NumThreads()));
    reduced_.clear();
    kept_.clear();
    for (std::size_t d = 0; d < call.source.shape.size(); ++d) {
      if (call.along(d)) {
        reduced_.push_back(static_cast<std::int64_t>(d));
      } else {
        kept_.push_back(call.source.shape[d]);
      }
    }
    action_ = call.op == "reverse" ? reverse(call) : reduce(call);
  }

  void run(const Call& /*call*/) override { action_(); }
  void forget() override { action_ = nullptr; }

 private:
  Action assignment(auto destination, auto source, auto expression) {
    return [=, this]() mutable { destination.device(*device_) = expression(source); };
  }

  Action reverse(const Call& call) {
    if (call.source.type == "i64") return reverse<std::int64_t, 1>(call);
    if (call.source.type == "i32") return reverse<std::int32_t, 1>(call);
    const bool bytes = call.source.type == "u8";
    switch (call.source.shape.size()) {
      case 1: return bytes ? reverse<std::uint8_t, 1>(call) : reverse<float, 1>(call);
      case 2: return bytes ? reverse<std::uint8_t, 2>(call) : reverse<float, 2>(call);
      case 3: return bytes ? reverse<std::uint8_t, 3>(call) : reverse<float, 3>(call);
      default: return bytes ? reverse<std::uint8_t, 4>(call) : reverse<float, 4>(call);
    }
  }

  template <class T, int Rank>
  Action reverse(const Call& call) {
    Eigen::array<bool, Rank> flips{};
    for (int d = 0; d < Rank; ++d) flips[d] = call.along(d);
    const auto flipped = [=](const auto& source) { return source.reverse(flips); };
    const auto source = tensor<T, Rank>(call.source.data<T>(), call.source.shape);
    if (call.form != "inplace")
      return assignment(tensor<T, Rank>(call.destination.data<T>(), call.source.shape), source,
                        flipped);
    // An expression may not read what it writes, so Eigen's users go through a temporary.
    const auto spare = std::make_shared<std::vector<T>>(call.source.size());
    return [=, this,
            flip = assignment(tensor<T, Rank>(spare->data(), call.source.shape), source, flipped)] {
      flip();
      if (!spare->empty()) device_->memcpy(source.data(), spare->data(), spare->size() * sizeof(T));
    };
  }

  Action reduce(const Call& call) {
    const std::string& type = call.source.type;
    const auto sum = [](const auto& source) { return source.sum(); };
    if (type == "i32") return flat<std::int32_t>(call, sum);
    if (type == "f64") return flat<double>(call, sum);
    if (type == "f16") {
      return flat<Eigen::half>(call, [](const auto& source) {
        return source.template cast<float>().sum().template cast<Eigen::half>();
      });
    }
    if (call.map == "square")
      return flat<float>(call, [](const auto& source) { return source.square().sum(); });
    if (type == "u8") {
      return assignment(
          tensor<std::uint64_t, 1>(call.destination.data<std::uint64_t>(), kept_),
          tensor<std::uint8_t, 3>(call.source.data<std::uint8_t>(), call.source.shape),
          [dims = reduced_dims<2>()](const auto& source) {
            return source.template cast<std::uint64_t>().sum(dims);
          });
    }
    if (kept_.empty()) return reduce<1, 1>(call, {call.source.size()});
    const bool two = reduced_.size() == 2;
    const ff::Integers& shape = call.source.shape;
    switch (shape.size()) {
      case 2: return reduce<2, 1>(call, shape);
      case 3: return two ? reduce<3, 2>(call, shape) : reduce<3, 1>(call, shape);
      default: return two ? reduce<4, 2>(call, shape) : reduce<4, 1>(call, shape);
    }
  }

  template <class T>
  Action flat(const Call& call, auto expression) {
    return assignment(tensor<T, 0>(call.destination.data<T>(), {}),
                      tensor<T, 1>(call.source.data<T>(), {call.source.size()}), expression);
  }

  template <int Count>
  Eigen::array<Eigen::Index, Count> reduced_dims() const {
    Eigen::array<Eigen::Index, Count> dims{};
    std::copy_n(reduced_.begin(), Count, dims.begin());
    return dims;
  }

  template <int Rank, int Count>
  Action reduce(const Call& call, const ff::Integers& shape) {
    const auto source = tensor<float, Rank>(call.source.data<float>(), shape);
    auto dims = reduced_dims<Count>();
    if constexpr (Count == 1) {
      if (call.op == "argmax") {
        return assignment(
            tensor<Eigen::Index, Rank - 1>(call.destination.data<Eigen::Index>(), kept_), source,
            [=](const auto& all) { return all.argmax(dims[0]); });
      }
    }
    const auto result = tensor<float, Rank - Count>(call.destination.data<float>(), kept_);
    if (call.op == "sum")
      return assignment(result, source, [=](const auto& all) { return all.sum(dims); });
    return assignment(result, source, [=](const auto& all) {
      return all.template maximum<decltype(dims), Eigen::PropagateNaN>(dims);
    });
  }

  Eigen::ThreadPool pool_{static_cast<int>(std::thread::hardware_concurrency())};
  std::optional<Eigen::ThreadPoolDevice> device_;
  ff::Integers reduced_;
  ff::Integers kept_;  ///< Their extents.
  Action action_;
};

}  // namespace

int main() { return ff::serve<EigenTensor>(); }
