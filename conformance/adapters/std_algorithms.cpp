// The C++ standard algorithms, on raw pointers. They take flat ranges, so this has the calls that
// are one algorithm over the whole array, or one for each row.
#include <tbb/global_control.h>
#include <tbb/version.h>

#include <algorithm>
#include <execution>
#include <functional>
#include <numeric>
#include <thread>

#include "flipfold_adapter.hpp"

namespace {

namespace ff = flipfold::adapter;
using Action = std::function<void()>;

/// Below this many bytes, waking threads costs more than it saves.
constexpr std::int64_t parallel_bytes = 1 << 19;

class StdAlgorithms final : public ff::HostAdapter {
 public:
  ff::Description describe() override {
    const std::string dense =
        " checks=none layouts=offset out_layouts=offset threads=1:1024 dims=omitted,every,last";
    const std::string checked = dense + " forms=into options=keepdims";
    const std::string sums = " results=input differences=positive-zero-sum" + checked;
    return {.name = "std",
            .version = "GCC " + std::to_string(_GLIBCXX_RELEASE) + ", oneTBB " TBB_VERSION_STRING,
            .supports = {
                "ops=reverse types=u8,i64,f32 forms=into,inplace options=none" + dense,
                "ops=sum types=i32,f32,f64" + sums, "ops=sum types=f32 maps=square" + sums + ",map",
                "ops=max,argmax types=f32 differences=unordered-zeros,unordered-nan" + checked}};
  }

  void prepare(const Call& call) override {
    threads_.emplace(
        tbb::global_control::max_allowed_parallelism,
        std::min<std::size_t>(call.threads.value_or(1024), std::thread::hardware_concurrency()));
    const std::string& type = call.source.type;
    if (call.op == "reverse") {
      action_ = type == "u8"    ? reverse<std::uint8_t>(call)
                : type == "i64" ? reverse<std::int64_t>(call)
                                : reverse<float>(call);
    } else if (call.op == "max") {
      action_ = fold<float, float>(call, [](auto policy, const float* first, const float* last) {
        return std::reduce(policy, first + 1, last, *first,
                           [](float a, float b) { return std::max(a, b); });
      });
    } else if (call.op == "argmax") {
      action_ =
          fold<float, std::int64_t>(call, [](auto policy, const float* first, const float* last) {
            return std::max_element(policy, first, last) - first;
          });
    } else if (call.map == "square") {
      action_ = fold<float, float>(call, [](auto policy, const float* first, const float* last) {
        return std::transform_reduce(policy, first, last, first, 0.0F);
      });
    } else {  // Unsigned, since an int that overflows is undefined.
      action_ = type == "i32"   ? sum<std::uint32_t>(call)
                : type == "f32" ? sum<float>(call)
                                : sum<double>(call);
    }
  }

  void run(const Call& /*call*/) override { action_(); }

 private:
  /// Calls `on_row(policy, row, length)` for each row. The threads share one long row, or else take
  /// whole ones.
  static Action each_row(const Call& call, auto on_row) {
    std::int64_t length = 1;
    for (std::size_t d = 0; d < call.source.shape.size(); ++d)
      length *= call.along(d) ? call.source.shape[d] : 1;
    const std::int64_t rows = call.source.size() / length;
    const auto some_rows = [=](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = first; row < last; ++row) on_row(std::execution::unseq, row, length);
    };
    if (call.source.size() * call.source.element_bytes < parallel_bytes)
      return [=] { some_rows(0, rows); };
    if (rows == 1) return [=] { on_row(std::execution::par_unseq, 0, length); };
    std::vector<std::int64_t> parts(std::min<std::int64_t>(rows, 1024));
    std::iota(parts.begin(), parts.end(), 0);
    return [=, count = std::ssize(parts)] {
      std::for_each(std::execution::par, parts.begin(), parts.end(), [&](std::int64_t part) {
        some_rows(rows * part / count, rows * (part + 1) / count);
      });
    };
  }

  template <class T>
  static Action reverse(const Call& call) {
    T* const from = call.source.data<T>();
    T* const to = call.destination.data<T>();
    return each_row(call, [=](auto policy, std::int64_t row, std::int64_t length) {
      T* const first = from + row * length;
      if (from == to) return std::reverse(policy, first, first + length);
      std::reverse_copy(policy, first, first + length, to + row * length);
    });
  }

  template <class T, class Result>
  static Action fold(const Call& call, auto algorithm) {
    const T* const from = call.source.data<T>();
    auto* const to = call.destination.data<Result>();
    return each_row(call, [=](auto policy, std::int64_t row, std::int64_t length) {
      to[row] = algorithm(policy, from + row * length, from + (row + 1) * length);
    });
  }

  template <class T>
  static Action sum(const Call& call) {
    return fold<T, T>(call, [](auto policy, const T* first, const T* last) {
      return std::reduce(policy, first, last);
    });
  }

  std::optional<tbb::global_control> threads_;
  Action action_;
};

}  // namespace

int main() { return ff::serve<StdAlgorithms>(); }
