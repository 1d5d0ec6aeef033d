#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>
#include <vector>

#include "flipfold/device.hpp"

namespace flipfold::conformance {

/// In seconds per call.
struct Timing {
  double median = 0;
  double least = 0;
  bool correct = false;
};

/// Something to time. A sample queues its calls back to back and ends when the device is idle, so
/// that on a fast device the wait is not what is measured.
class Competitor {
 public:
  Competitor(Device device, std::function<void()> call)
      : device_(std::move(device)), call_(std::move(call)) {
    time();  // Compiles, and faults the pages in.
    while (time() * repeats_ < sample_seconds) repeats_ *= 2;
  }

  void sample() { samples_.push_back(time()); }

  Timing timing(bool correct) {
    std::sort(samples_.begin(), samples_.end());
    return {samples_[samples_.size() / 2], samples_.front(), correct};
  }

 private:
  /// A short call is repeated until a sample is this long.
  static constexpr double sample_seconds = 2e-3;

  double time() const {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats_; ++i) call_();
    device_.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
           repeats_;
  }

  Device device_;
  std::function<void()> call_;
  int repeats_ = 1;
  std::vector<double> samples_;
};

}  // namespace flipfold::conformance
