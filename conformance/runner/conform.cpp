#include "runner/conform.hpp"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "flipfold/error.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {

namespace {

TargetResult unstarted(const WorkerTarget& target, const Schedule& schedule) {
  TargetResult result{.target = target.name(),
                      .device = target.device(),
                      .library = {target.declaration().library, target.declaration().version},
                      .invocation = target.invocation(),
                      .undeclared = undeclared_by(target.declaration().supports),
                      .unchecked = schedule.required_parts()};
  for (const CellName& cell : schedule.cells()) result.cells[cell].is_required = true;
  return result;
}

}  // namespace

TargetResult unstarted(const WorkerTarget& target, const Selection& selection) {
  return unstarted(target, Schedule(target.declaration(), selection));
}

TargetResult conform(WorkerTarget& target, const Selection& selection, int jobs,
                     const Watcher& watcher) {
  std::mutex mutex;
  Schedule schedule(target.declaration(), selection);
  TargetResult result = unstarted(target, schedule);
  Confirmations confirmed;
  std::exception_ptr failure;

  const auto work = [&](WorkerTarget& worker) {
    std::unique_lock lock(mutex);
    try {
      while (!failure && !watcher.stops()) {
        const double progress = schedule.progress();
        const std::optional<Part> part = schedule.next();
        if (!part) break;
        watcher.starts(result, progress, *part);
        lock.unlock();
        const TargetResult found = check_part(worker, *part, selection, watcher, confirmed);
        lock.lock();
        result.add(found);
        result.unchecked -= part->is_required ? 1 : 0;
      }
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failure = std::current_exception();
    }
  };

  {
    const auto most_jobs = std::min(jobs, static_cast<int>(schedule.required_parts()));
    std::vector<std::jthread> others;
    for (int job = 1; job < most_jobs; ++job) {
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
