// The threads of one call.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>

#include "core/checks.hpp"
#include "core/default_arithmetic.hpp"
#include "flipfold/thread_pool.hpp"

namespace flipfold::detail::cpu {

/// Where the `part`th of `parts` near-equal shares of `total` starts.
constexpr std::int64_t share_start(std::int64_t total, std::int64_t parts, std::int64_t part) {
  if (part == 0 || part == parts) return part == 0 ? 0 : total;
  return total / parts * part + std::min(part, total % parts);
}

/// Numbered jobs, each of which goes to the first thread that asks. What a job computes never
/// depends on who takes it, so results repeat.
class JobQueue {
 public:
  explicit JobQueue(std::int64_t jobs) : jobs_(jobs) {}

  std::int64_t size() const { return jobs_; }

  bool take(std::int64_t& job) {
    job = next_.fetch_add(1, std::memory_order_relaxed);
    return job < jobs_;
  }

 private:
  std::int64_t jobs_;
  std::atomic<std::int64_t> next_ = 0;
};

class Team {
 public:
  /// As many threads as the knobs allow, but no more than the size of the work makes `useful`.
  Team(const Knobs& knobs, std::int64_t useful);

  int size() const { return size_; }

  /// Several per thread, so that a thread that loses its core holds up little.
  std::int64_t jobs_wanted() const { return size_ == 1 ? 1 : std::int64_t{4} * size_; }

  /// Calls `task(member)` for each member. A team of one is the calling thread. What a task throws
  /// reaches the caller.
  void run(const auto& task) const {
    if (size_ == 1) {
      task(0);
    } else {
      std::mutex mutex;
      std::exception_ptr thrown;
      const auto on_any_thread = [&](int member) {
        const DefaultArithmetic arithmetic;
        try {
          task(member);
        } catch (...) {
          const std::scoped_lock lock(mutex);
          thrown = std::current_exception();
        }
      };
      // A reference keeps std::function off the heap.
      pool_->parallel_for(size_, std::cref(on_any_thread));
      if (thrown) std::rethrow_exception(thrown);
    }
  }

  /// Calls `work(job)` for a member's jobs. Work that fits the members' caches is dealt out in the
  /// same way each time, so that a later call finds its part where this one left it.
  void take_jobs(JobQueue& queue, int member, const auto& work) const {
    if (fits_caches_) {
      const std::int64_t end = share_start(queue.size(), size_, member + 1);
      for (std::int64_t job = share_start(queue.size(), size_, member); job < end; ++job) work(job);
    } else {
      for (std::int64_t job = 0; queue.take(job);) work(job);
    }
  }

  /// Cuts `count` items into jobs, and calls `work(member, first, last)` for each.
  void share(std::int64_t count, const auto& work) const {
    const std::int64_t jobs = std::min(count, jobs_wanted());
    JobQueue queue(jobs);
    run([&](int member) {
      take_jobs(queue, member, [&](std::int64_t job) {
        work(member, share_start(count, jobs, job), share_start(count, jobs, job + 1));
      });
    });
  }

 private:
  bool fits_caches_ = true;
  ThreadPool* pool_ = nullptr;
  int size_ = 1;
};

}  // namespace flipfold::detail::cpu
