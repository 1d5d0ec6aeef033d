// The options that `conform`, `replay` and `parity` share.
#pragma once

#include <chrono>
#include <string>

#include "command/commands.hpp"
#include "workers/worker_target.hpp"

namespace flipfold::conformance {

WorkerOptions worker_options(const SuiteArguments& arguments);

/// Refuses a file that cannot be written. Returns whether it can be written again and again, which
/// a pipe or a link to one cannot.
bool check_results_file(const Given& path);

/// `--time-limit` and Ctrl-C: after either, a run starts nothing more.
class Deadline {
 public:
  explicit Deadline(const Given& seconds);
  bool has_passed() const;

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace flipfold::conformance
