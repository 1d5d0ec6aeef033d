#pragma once

#include <functional>

namespace flipfold {

/// The one way in which flipfold uses CPU threads. To use your own pool in place of
/// flipfold's, implement this and pass it as the `pool` option. It is an option and not a global,
/// so that two libraries in one process can each have their own.
class ThreadPool {
 public:
  virtual ~ThreadPool() = default;

  /// How many tasks are worth making when the call does not set `threads`.
  virtual int concurrency() const = 0;

  /// Calls `task(0)` to `task(count - 1)`, once each, and returns when all have returned. Tasks
  /// never throw and never wait for each other, so any order and any threads will do.
  virtual void parallel_for(int count, const std::function<void(int)>& task) = 0;
};

}  // namespace flipfold
