// The options that `conform`, `replay`, `probe` and `parity` share.
#pragma once

#include <chrono>
#include <string>

#include "command/commands.hpp"
#include "targets/catalogue.hpp"

namespace flipfold::conformance {

/// Throws InvalidArgument, which names `option`.
double seconds_of(const char* option, const Given& text, double otherwise);

WorkerOptions worker_options(const SuiteArguments& arguments);

/// Those of `--case` and `--cases`, as they were given. Each is a case.
std::vector<std::string> given_case_lines(const SuiteArguments& arguments);

/// For a run whose calls free and allocate arrays of the same few sizes. Fresh pages are slow.
void keep_all_freed_memory();

/// Refuses a file that cannot be written. Returns whether it can be written again and again, which
/// a pipe cannot.
bool check_results_file(const Given& path);

/// Says on standard error why a device does not take the profile that FLIPFOLD_PROFILE names.
void warn_of_unused_profile(const DeviceInfo& device);
void warn_of_unused_profile(const Targets& targets);

/// `--time-limit` and Ctrl-C: after either, a run starts nothing more.
class Deadline {
 public:
  explicit Deadline(const Given& seconds);
  explicit Deadline(double seconds) : seconds_(seconds) {}

  bool has_passed() const;
  double fraction_passed() const { return elapsed() / seconds_; }
  double elapsed() const;

 private:
  double seconds_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace flipfold::conformance
