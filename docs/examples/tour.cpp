// The samples of docs/library.md.
#include <flipfold/flipfold.hpp>
#include <functional>
#include <iostream>
#include <thread>
#include <vector>

namespace ff = flipfold;

namespace {

class ThreadPerTask : public ff::ThreadPool {
 public:
  int concurrency() const override { return 4; }
  void parallel_for(int count, const std::function<void(int)>& task) override {
    std::vector<std::jthread> threads(count);
    for (int i = 0; i < count; ++i) threads[i] = std::jthread(task, i);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  std::vector<float> numbers{1, 2, 3, 4, 5, 6};
  auto matrix = ff::view(numbers, {2, 3});
  auto transposed = ff::view(numbers.data(), {3, 2}, {1, 3});  // strides in elements
  auto crop = ff::pitched_view(numbers.data(), {2, 2}, 12);    // rows 12 bytes apart
  auto last_column = matrix.slice(1, 2, 3);

  std::vector<float> out(6);
  ff::reverse(ff::view(out, {3, 2}), transposed);                         // into a destination
  ff::Array<float> copy = ff::reversed(crop);                             // into a new array
  ff::reverse(last_column, {.dims = {0}});                                // in place
  ff::reverse(matrix, {.dims = {1}, .range = {{0, 2}}});                  // only indices 0 and 1
  std::cout << out[0] << " " << copy(0, 1) << " " << numbers[2] << "\n";  // prints: 6 4 6

  std::vector<std::uint8_t> rgb{1, 2, 3, 4, 5, 6};
  auto image = ff::view(rgb, {1, 2, 3});           // height, width, channels
  auto upright = ff::rot90(image, {.turns = -1});  // clockwise, to {2, 1, 3}
  std::vector<std::uint8_t> planes(6);
  ff::copy(ff::view(planes, {3, 1, 2}), image.permute({2, 0, 1}));      // channels first
  std::cout << int{upright(1, 0, 0)} << " " << int{planes[1]} << "\n";  // prints: 4 4

  float total = ff::sum(matrix);
  double energy = ff::sum.as<double>(matrix, {.map = ff::Map::square});
  auto tops = ff::max(matrix, {.dims = {0}, .keepdims = true, .init = 4.5});
  std::cout << total << " " << energy << " " << tops(0, 1) << "\n";  // prints: 21 91 4.5
  auto totals_in_any_batch = ff::sum(matrix, {.dims = {1}, .batch_invariant = true});
  std::cout << totals_in_any_batch(0) + totals_in_any_batch(1) << "\n";  // prints: 21

  auto device = ff::Device::open(argc > 1 ? argv[1] : "opencl");
  ff::Array<float> resident = device.upload(matrix);
  ff::reverse(resident);                          // queued
  auto sums = ff::sum(resident, {.dims = {1}});   // queued; the result stays on the device
  std::vector<float> fetched = sums.to_vector();  // waits
  std::cout << fetched[0] << "\n";                // prints: 12

  auto peaks = device.allocate<float>({2});
  const ff::PreparedCall step = ff::prepare_reduce(ff::Op::max, peaks, resident, {.dims = {1}});
  for (int i = 0; i < 3; ++i) step();
  std::cout << peaks.to_vector()[1] << "\n";  // prints: 6

  ThreadPerTask pool;
  const std::vector<int> ones(1'000'000, 1);
  std::cout << ff::count(ones, {.pool = &pool}) << "\n";  // prints: 1000000
} catch (const ff::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
