// From a case that did not pass to a finding: the smallest such case, the clause that it breaks,
// and whether it comes back in a fresh worker.
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "generators/kernel_cases.hpp"
#include "runner/result.hpp"
#include "workers/worker_target.hpp"

namespace flipfold::conformance {

/// The case lines that are known to fail in a fresh worker. Starting one is slow, and many failures
/// shrink to one line. Any thread may use it.
class Confirmations {
 public:
  bool has(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    return lines_.contains(line);
  }
  void add(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    lines_.insert(line);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> lines_;
};

struct Charge {
  const Clause* clause;
  Finding finding;
};

/// `found` must be the worker's last call. `budget` is for shrinking. After Ctrl-C it gives what it
/// has found so far.
Charge investigate(WorkerTarget& worker, const ClauseCase& found, const Judgement& judgement,
                   std::int64_t budget, Confirmations& confirmed);

}  // namespace flipfold::conformance
