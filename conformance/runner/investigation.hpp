// From a case that did not pass to a finding: the smallest such case, the clause that it breaks,
// and whether it comes back in a fresh worker.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "generators/kernel_cases.hpp"
#include "runner/result.hpp"
#include "targets/worker_target.hpp"

namespace flipfold::conformance {

/// What fresh workers have shown so far, such as the case lines that fail in one. Starting one is
/// slow, and many failures come to the same. Any thread may use it.
class Confirmations {
 public:
  bool has(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    return lines_.contains(line);
  }
  /// Returns whether it is new.
  bool add(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    return lines_.insert(line).second;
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
/// has found so far. An operator and type are charged only once for failures that do not come back.
std::optional<Charge> investigate(WorkerTarget& worker, const ClauseCase& found,
                                  const Judgement& judgement, std::int64_t budget,
                                  Confirmations& confirmed);

}  // namespace flipfold::conformance
