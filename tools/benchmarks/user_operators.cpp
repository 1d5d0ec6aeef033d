#include <fmt/format.h>

#include "benchmarks.hpp"
#include "cases/values.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::benchmarks {
namespace {

FLIPFOLD_COMMUTATIVE_REDUCTION(AnyOrder, float combine(float a, float b) { return a + b; });
FLIPFOLD_REDUCTION(InOrder, float combine(float a, float b) { return a + b; });

}  // namespace

void user_operators(const Device& device) {
  constexpr std::int64_t size = std::int64_t{1} << 26;
  std::vector<float> values(
      size);  // Whole numbers with small sums, which every order gets exactly.
  for (std::int64_t i = 0; i < size; ++i)
    values[i] = static_cast<float>(conformance::random_word(0, i) % 7) - 3;
  const Array<float> resident = device.upload(values);

  fmt::print("\n{:<34}{:>12}{:>14}{:>11}\n", "case", "built in", "commutative", "in order");
  for (const auto& [length, dim] : {std::pair<std::int64_t, int>{size, 1},
                                    {8192, 0},
                                    {8192, 1},
                                    {4, 0},
                                    {4, 1},
                                    {10, 1},
                                    {100, 1}}) {
    const View<const float> source = resident.view().restride({size / length, length}, {length, 1});
    const Dims dims{dim};
    Array<float> out = device.allocate<float>({source.shape()[1 - dim]});
    const std::vector<float> wanted = sum(source, {.dims = dims}).to_vector();
    if (reduce(AnyOrder(), source, {.dims = dims}).to_vector() != wanted ||
        reduce(InOrder(), source, {.dims = dims}).to_vector() != wanted) {
      throw Error("a user's sum is wrong");
    }
    const std::vector<double> t =
        race(device, {[&] { sum(out, source, {.dims = dims}); },
                      [&] { reduce(AnyOrder(), out, source, {.dims = dims}); },
                      [&] { reduce(InOrder(), out, source, {.dims = dims}); }});
    fmt::print("{:<34}{:>9.2f} ms{:>13.2f}x{:>10.2f}x\n",
               fmt::format("sum f32{} dims={}", to_string(source.shape()), dim), 1e3 * t[0],
               t[1] / t[0], t[2] / t[0]);
  }
}

}  // namespace flipfold::benchmarks
