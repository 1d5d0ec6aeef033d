#include <fmt/format.h>

#include <cmath>
#include <random>

#include "benchmarks.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::benchmarks {
namespace {

/// Normal numbers, each times a power of ten up to `decades` either way.
template <class T>
Array<T> draw(const Device& device, int decades) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a run repeats
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> scale(-decades, decades);
  std::vector<T> values((std::size_t{256} << 20) / sizeof(T));
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  for (T& x : values)
    x = T(static_cast<Real>(normal(random) * (decades == 0 ? 1 : std::pow(10, scale(random)))));
  return device.upload(values);
}

/// Prints the time of adding to a partial sum over that of an exact sum, and the bytes an output.
template <class T>
void measure(const Device& device, const View<const T>& array, int dim) {
  const ReduceOptions options{.dims = {dim}, .exact = true};
  Result<T> exact = sum(array, options);
  PartialSum part = partial_sum(array, options);
  if (part.value<T>().to_vector() != exact.to_vector()) throw Error("a partial sum is wrong");
  const std::size_t bytes = part.to_bytes().size();
  const std::vector<double> t =
      race(device, {[&] { sum(exact, array, options); }, [&] { part.add(array, options); }});
  fmt::print("{:>9.2f} ms{:>7.2f}x{:>7}", 1e3 * t[0], t[1] / t[0], bytes / exact.size());
}

template <class T>
void measure_each_shape(const Device& device) {
  const std::array arrays{draw<T>(device, 0), draw<T>(device, sizeof(T) == 2 ? 2 : 6)};
  const std::int64_t size = arrays[0].size();
  for (const auto& [columns, dim] :
       {std::pair{size, 1}, {8192, 0}, {8192, 1}, {4, 0}, {768, 1}, {16, 1}}) {
    const Shape shape{size / columns, columns};
    fmt::print("{:<30}", fmt::format("{}{} dims={}", name(dtype_of<T>), to_string(shape), dim));
    for (const Array<T>& array : arrays)
      measure(device, array.view().restride(shape, {columns, 1}), dim);
    fmt::print("\n");
  }
}

}  // namespace

void partial_sums(const Device& device) {
  fmt::print("\n{:<30}{:>27}{:>27}\n", "exact, partial, bytes", "normal data", "wide data");
  measure_each_shape<float>(device);
  measure_each_shape<double>(device);
  measure_each_shape<Float16>(device);
}

}  // namespace flipfold::benchmarks
