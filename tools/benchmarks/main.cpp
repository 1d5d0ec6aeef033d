// usage: benchmarks DEVICE [exact | partial | invariant | custom | collectives]
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string_view>

#include "benchmarks.hpp"
#include "flipfold/error.hpp"

namespace flipfold::benchmarks {

std::vector<double> race(const Device& device, const std::vector<std::function<void()>>& calls) {
  constexpr int rounds = 9;
  const auto time = [&](const std::function<void()>& call, int repeats) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) call();
    device.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           repeats;
  };
  std::vector<int> repeats;
  for (const auto& call : calls) {
    time(call, 1);  // It compiles, and faults the pages in.
    repeats.push_back(1 + static_cast<int>(2e-3 / time(call, 1)));
  }
  std::vector<std::vector<double>> samples(calls.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) samples[i].push_back(time(calls[i], repeats[i]));
  }
  std::vector<double> medians;
  for (std::vector<double>& one : samples) {
    std::sort(one.begin(), one.end());
    medians.push_back(one[rounds / 2]);
  }
  return medians;
}

}  // namespace flipfold::benchmarks

int main(int argc, char** argv) try {
  namespace benchmarks = flipfold::benchmarks;
  const std::string_view only = argc > 2 ? argv[2] : "";
  constexpr std::array tables{"exact", "partial", "invariant", "custom", "collectives"};
  if (argc < 2 || argc > 3 || (argc == 3 && std::ranges::count(tables, only) == 0)) {
    std::fputs("usage: benchmarks DEVICE [exact | partial | invariant | custom | collectives]\n",
               stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // A run that is cut short keeps its lines.
  const auto device = flipfold::Device::open(argv[1]);
  if (device.info().emulated) throw flipfold::DeviceNotFound("an emulated device is never timed");
  fmt::print("{} ({}, {})\n", device.info().id, device.info().name, device.info().driver);
  if (only.empty() || only == "exact") benchmarks::exact_sums(device);
  if (only.empty() || only == "partial") benchmarks::partial_sums(device);
  if (only.empty() || only == "invariant") benchmarks::batch_invariance(device);
  if (only.empty() || only == "custom") benchmarks::user_operators(device);
  if ((only.empty() || only == "collectives") && device != flipfold::Device::cpu())
    benchmarks::collectives(device);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const flipfold::DeviceNotFound*>(&error) != nullptr ? 77 : 1;
}
