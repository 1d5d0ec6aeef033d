#pragma once

#include <vector>

#include "workers/worker_target.hpp"

namespace flipfold::conformance {

/// In seconds per call.
struct Timing {
  double median = 0;
  double least = 0;
  bool correct = false;
};

/// Competitors that take turns, so that a noisy moment falls on all of them. Each is timed by its
/// own worker. A sample queues its calls back to back and ends when the device is idle, so that on
/// a fast device the wait is not what is measured.
class Race {
 public:
  /// `request` is a `time` with no `repeats` yet. `result` gets its times when the race is run.
  /// Returns false, and enters nothing, if the worker declines.
  bool enter(Timing& result, WorkerTarget& worker, const Message& request);
  void run();

 private:
  struct Entry {
    Timing* result;
    WorkerTarget* worker;
    Message request;
    int repeats = 1;
    std::vector<double> samples = {};

    std::optional<double> time() const;
  };

  std::vector<Entry> entries_;
};

}  // namespace flipfold::conformance
