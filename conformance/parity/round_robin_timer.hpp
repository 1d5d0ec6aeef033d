#pragma once

#include <vector>

#include "parity/case_timings.hpp"
#include "targets/worker_target.hpp"

namespace flipfold::conformance {

/// Times several targets in turn, so that a noisy moment falls on all of them. Each is timed by its
/// own worker, which is stopped between its turns. A sample queues its calls back to back and ends
/// when the device is idle, so that on a fast device the wait is not what is measured.
class RoundRobinTimer {
 public:
  /// At least 3.
  explicit RoundRobinTimer(int rounds) : rounds_(rounds) {}

  /// Each of `ways` is a `time` request with no `repeats` yet, and the fastest counts. `entry` gets
  /// its timing in `run`, or else the reason why it has none.
  void enter(Entry& entry, WorkerTarget& worker, const std::vector<Message>& ways);
  void run();

 private:
  struct Runner {
    Entry* entry;
    WorkerTarget* worker;
    Message request;
    int repeats = 1;
    int turns = 0;
    double estimate = 0;
    std::vector<double> samples = {};

    /// Nothing, with the reason in the entry, if the worker declines or is lost.
    std::optional<double> time() const;
    bool warm_up(int rounds);
  };

  int rounds_;
  std::vector<Runner> runners_;
};

}  // namespace flipfold::conformance
