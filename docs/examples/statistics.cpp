// usage: statistics [DEVICE]
#include <array>
#include <cmath>
#include <cstdio>
#include <flipfold/flipfold.hpp>
#include <vector>

namespace ff = flipfold;

int main(int argc, char** argv) try {
  auto device = ff::Device::open(argc > 1 ? argv[1] : "cpu");

  const std::vector<float> numbers{1, 2, 6, 3, NAN, 7};
  auto table = device.upload(ff::view(numbers, {2, 3}));
  auto spreads = ff::std(table, {.dims = {0}, .skip_nan = true}).to_vector();
  std::printf("%g %g %g\n", spreads[0], spreads[1], spreads[2]);  // prints: 1 0 0.5

  auto allowed = device.upload(std::array{true, false, true});
  auto positions = device.allocate<std::int64_t>({2});
  auto tops = ff::max(table, {.dims = {1}, .where = allowed, .indices = positions}).to_vector();
  std::printf("%g at %d\n", tops[1], static_cast<int>(positions.to_vector()[1]));  // prints: 7 at 2

  auto weights = device.upload(std::vector{0.5F, 9.0F, 2.0F});
  auto scores = ff::sum(table, {.dims = {1}, .where = allowed, .weights = weights}).to_vector();
  std::printf("%g %g\n", scores[0], scores[1]);  // prints: 12.5 15.5

  const std::vector<std::int64_t> offsets{0, 2, 2, 3};
  auto totals = ff::sum(weights, {.segments = offsets}).to_vector();
  std::printf("%g %g %g\n", totals[0], totals[1], totals[2]);  // prints: 9.5 0 2
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const ff::DeviceNotFound*>(&error) != nullptr ? 77 : 1;
}
