// Each call of docs/equivalents.md.
#include <array>
#include <flipfold/flipfold.hpp>
#include <functional>
#include <iostream>
#include <utility>
#include <vector>

namespace ff = flipfold;

void print(const auto& array) {
  for (const char* gap = ""; const auto value : array.to_vector())
    std::cout << std::exchange(gap, " ") << value;
  std::cout << "\n";
}

int main() try {
  std::vector<int> numbers{1, -2, 3, 4, 0, 6};
  const auto a = ff::view(numbers, {2, 3});

  print(ff::reversed(a));                       // prints: 6 0 4 3 -2 1
  print(ff::reversed(a, {.dims = {1}}));        // prints: 3 -2 1 6 0 4
  print(ff::rot90(a));                          // prints: 3 6 -2 0 1 4
  print(ff::sum(a));                            // prints: 12
  print(ff::sum(a, {.dims = {1}}));             // prints: 2 10
  print(ff::prod(a));                           // prints: 0
  print(ff::mean(a));                           // prints: 2
  print(ff::logsumexp(a));                      // prints: 6.17787
  print(ff::max(a));                            // prints: 6
  print(ff::minmax(a));                         // prints: -2 6
  print(ff::argmax(a));                         // prints: 5
  print(ff::any(a));                            // prints: 1
  print(ff::count(a));                          // prints: 5
  print(ff::bit_xor(a));                        // prints: -2
  print(ff::sum(a, {.map = ff::Map::square}));  // prints: 66
  print(ff::max(a, {.init = 7}));               // prints: 7
  print(ff::sum.as<double>(a));                 // prints: 12
  const std::array mask{true, false, true};
  const std::vector<std::int64_t> offsets{0, 2, 3};
  std::vector<std::int64_t> positions(2);
  print(ff::var(a));                                       // prints: 7
  print(ff::mean_var(a, {.correction = 1}));               // prints: 2 8.4
  print(ff::norm(a));                                      // prints: 8.12404
  print(ff::mean(a, {.skip_nan = true}));                  // prints: 2
  print(ff::sum(a, {.where = mask}));                      // prints: 14
  print(ff::sum(a, {.weights = a}));                       // prints: 66
  print(ff::sum(a, {.dims = {1}, .segments = offsets}));   // prints: -1 3 4 6
  print(ff::max(a, {.dims = {1}, .indices = positions}));  // prints: 3 6
  const std::plus<> op;
  print(ff::reduce(ff::reduction(op), a));  // prints: 12
  ff::reverse(a);
  print(ff::argmax(a));  // prints: 0
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
