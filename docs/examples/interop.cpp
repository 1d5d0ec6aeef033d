#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>
#include <flipfold/flipfold.hpp>
#include <iostream>
#include <span>

namespace ff = flipfold;

int main() try {
  std::array<float, 6> numbers{1, 2, 3, 4, 5, 6};
  std::array<std::int64_t, 2> shape{2, 3};
  const DLTensor plain{numbers.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 0};
  DLManagedTensor tensor{plain, nullptr, nullptr};

  ff::reverse(tensor, {.dims = {1}});
  auto rows = ff::sum(ff::view(tensor).as<float>(), {.dims = {1}});
  float top = ff::max(std::span(numbers).first(2));

  std::cout << rows(1) << " " << top << "\n";  // prints: 15 3
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
