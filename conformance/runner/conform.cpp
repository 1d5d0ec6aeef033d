#include "runner/conform.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "flipfold/error.hpp"
#include "runner/check_clause.hpp"
#include "workers/interrupt.hpp"

namespace flipfold::conformance {

TargetResult unstarted(const WorkerTarget& target, const Selection& selection) {
  return {.target = target.name(),
          .device = target.device(),
          .library = {target.declaration().library, target.declaration().version},
          .invocation = target.invocation(),
          .unchecked = selection.clauses.size()};
}

TargetResult conform(WorkerTarget& target, const Selection& selection, int jobs,
                     const Watcher& watcher) {
  std::mutex mutex;
  TargetResult result = unstarted(target, selection);
  std::size_t next = 0;
  std::exception_ptr failure;

  const auto work = [&](Target& worker) {
    std::unique_lock lock(mutex);
    try {
      while (next < selection.clauses.size() && !failure && !watcher.stops()) {
        const Clause& clause = *selection.clauses[next++];
        watcher.starts(result, clause);
        lock.unlock();
        const TargetResult part = check_clause(worker, clause, selection, watcher.stops);
        lock.lock();
        result.add(part);
        --result.unchecked;
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failure = std::current_exception();
    }
  };

  {
    std::vector<std::jthread> others;
    for (int job = 1; job < std::min<std::int64_t>(jobs, std::ssize(selection.clauses)); ++job) {
      others.emplace_back([&] {
        try {
          work(*target.clone());
        } catch (const Error&) {
          return;  // A device may admit only one process, and the first worker will do.
        } catch (const Interrupted&) {
          return;
        }
      });
    }
    work(target);
  }
  target.stop();
  if (failure) std::rethrow_exception(failure);
  return result;
}

}  // namespace flipfold::conformance
