// What the library's options and features cost, each as a ratio within one run.
#pragma once

#include <functional>
#include <vector>

#include "flipfold/device.hpp"

namespace flipfold::benchmarks {

/// The median seconds of each call, to the device's being idle. The calls take turns.
std::vector<double> race(const Device& device, const std::vector<std::function<void()>>& calls);

// Each prints a table, and throws Error for a wrong result.
void exact_sums(const Device& device);
void partial_sums(const Device& device);
void batch_invariance(const Device& device);
void user_operators(const Device& device);
void collectives(const Device& device);

}  // namespace flipfold::benchmarks
