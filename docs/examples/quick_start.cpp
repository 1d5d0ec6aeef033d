#include <cstdint>
#include <flipfold/flipfold.hpp>
#include <iostream>
#include <vector>

namespace ff = flipfold;

int main(int argc, char** argv) try {
  std::vector<std::uint8_t> pixels{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  std::vector<std::uint64_t> totals(3);
  auto image = ff::view(pixels, {2, 2, 3});
  ff::reverse(image, {.dims = {1}});         // mirror, in place
  ff::sum(totals, image, {.dims = {0, 1}});  // a total for each channel

  auto device = ff::Device::open(argc > 1 ? argv[1] : "opencl");
  auto samples = device.upload(std::vector{0.5F, 2.5F, -1.0F});
  float peak = ff::max(samples, {.items_per_thread = 3});
  std::cout << int{pixels[0]} << " " << totals[0] << " " << peak << "\n";  // prints: 4 22 2.5
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
