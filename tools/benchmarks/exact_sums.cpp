#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "benchmarks.hpp"
#include "cases/values.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::benchmarks {
namespace {

using conformance::random_word;

/// Term `k` of `n`, of the slowest data that is known. Four terms come to just past a tie, and any
/// more to 0. The exponents are from the type's whole range, subnormals included.
template <class T>
T worst_term(std::int64_t k, std::int64_t n) {
  using Limits = std::numeric_limits<T>;
  constexpr int least = Limits::min_exponent - Limits::digits;
  constexpr int most = Limits::max_exponent - 30;
  if (n == 4) return std::ldexp(T{1}, std::array{most, most - Limits::digits, 0, least}[k]);
  if (n == 8)
    return std::ldexp(T(k < 4 ? 1.1 : -1.1), most - static_cast<int>(k % 4) * (most - least) / 3);
  const std::uint64_t word = random_word(1, k % (n / 2));
  const T size = std::ldexp(1 + static_cast<T>(word >> 41) / (1 << 23),
                            least + static_cast<int>(word / 2 % (most - least)));
  return (word % 2 == 0) == (k < n / 2) ? size : -size;
}

template <class T>
void measure(const Device& device, std::int64_t rows, int dim) {
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  const std::int64_t size = (std::int64_t{256} << 20) / sizeof(T);
  const Shape shape{rows, size / rows};
  const std::int64_t terms = shape[dim];
  std::vector<T> values(size);
  for (std::int64_t i = 0; i < size; ++i) {
    conformance::draw_element(reinterpret_cast<std::byte*>(&values[i]), dtype_of<T>,
                              conformance::Values::random, 0, i);
  }
  const Array<T> ordinary = device.upload(view(values, shape));
  const std::vector<T> wanted =
      sum(view(values, shape), {.dims = {dim}, .exact = true, .threads = 1}).to_vector();
  for (std::int64_t i = 0; i < size; ++i) {
    const Real term = worst_term<Real>(dim == 0 ? i / shape[1] : i % shape[1], terms);
    values[i] = T(std::is_same_v<T, Float16> ? std::fmod(term, Real{65504}) : term);
  }
  const Array<T> worst = device.upload(view(values, shape));

  Array<T> out = device.allocate<T>({size / terms});
  const auto call = [&](const Array<T>& source, bool exact) {
    return [&source, &out, dim, exact] { sum(out, source, {.dims = {dim}, .exact = exact}); };
  };
  call(ordinary, true)();
  const bool ordinary_is_right = out.to_vector() == wanted;
  call(worst, true)();
  const T known(terms == 4
                    ? std::nextafter(worst_term<Real>(0, 4), std::numeric_limits<Real>::infinity())
                    : 0);
  if (!ordinary_is_right || out.to_vector() != std::vector<T>(size / terms, known))
    throw Error("an exact sum is wrong");

  const std::vector<double> t =
      race(device, {call(ordinary, false), call(ordinary, true), call(worst, true)});
  fmt::print("{:<34}{:>9.2f} ms{:>9.2f}x{:>11.1f}x\n",
             fmt::format("sum {}{} dims={}", name(dtype_of<T>), to_string(shape), dim), 1e3 * t[0],
             t[1] / t[0], t[2] / t[0]);
}

template <class T>
void measure_each_shape(const Device& device) {
  const std::int64_t short_rows = (std::int64_t{64} << 20) / sizeof(T);
  measure<T>(device, 1, 1);
  for (const std::int64_t rows : {std::int64_t{8192}, short_rows}) {
    for (const int dim : {0, 1}) measure<T>(device, rows, dim);
  }
  measure<T>(device, short_rows / 2, 1);
}

}  // namespace

void exact_sums(const Device& device) {
  fmt::print("\n{:<34}{:>12}{:>10}{:>12}\n", "case", "default", "exact", "worst data");
  measure_each_shape<float>(device);
  measure_each_shape<double>(device);
  measure<Float16>(device, 1, 1);
  measure<BFloat16>(device, 1, 1);
  measure<BFloat16>(device, 8192, 0);
}

}  // namespace flipfold::benchmarks
