// The caller offers each task but the first to an idle worker, and runs the first itself. It then
// takes back and runs any task that has not been started. So it never waits for a thread that has
// no core, or that could not be made, and any number of callers can share the workers.
//
// OpenMP would not do. GNU's hangs after a fork, waits for every thread of a team however busy the
// machine is, and would be a second copy beside the one that PyTorch brings.
#include "cpu/runtime/default_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

// Null unless the program itself uses OpenMP.
extern "C" [[gnu::weak]] int omp_get_max_threads();

namespace flipfold::detail::cpu {
namespace {

using Task = std::function<void(int)>;

/// A thread polls for this long before it sleeps. Waking one costs about a quarter as much.
constexpr std::chrono::microseconds polling_time{200};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Keeps the host's signals from the threads that are started while it lives. Those that a thread
/// raises itself still reach the host's handlers.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
      sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// A thread, which one caller at a time has reserved. It lasts as long as the process.
class alignas(128) Worker {
 public:
  /// Throws if there is no thread to be had.
  Worker() {
    const BlockedSignals blocked;
    std::thread([this] { serve(); }).detach();
  }

  bool reserve() { return change(State::idle, State::reserved); }

  void update(const Task& task, int number) {
    task_ = &task;
    number_ = number;
    announce(State::offered);
  }

  /// Runs the task on the calling thread, unless the worker has started it.
  void take_back() {
    if (change(State::offered, State::reserved)) (*task_)(number_);
  }

  void wait_and_release() {
    while (state_ != State::reserved) wait_for(State::reserved, relax);
    state_.store(State::idle, std::memory_order_release);
  }

  std::atomic<Worker*> next_in_pool = nullptr;
  Worker* next_in_call = nullptr;

 private:
  enum class State : std::uint8_t { idle, reserved, offered, running };

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "flipfold");
    while (true) {
      wait_for(State::offered, sched_yield);  // Any other use of this core comes first.
      if (!change(State::offered, State::running)) continue;
      (*task_)(number_);
      announce(State::reserved);
    }
  }

  bool change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  void announce(State state) {
    state_ = state;
    if (sleepers_ == 0) return;
    {
      const std::scoped_lock lock(mutex_);  // A sleeper is now either waiting or yet to look.
    }
    changed_.notify_all();
  }

  /// It may return early, so that a worker whose offer was taken back polls for the next.
  void wait_for(State wanted, const auto& between_polls) {
    const auto has_come = [&] { return state_ == wanted; };
    if (has_come()) return;
    const auto deadline = std::chrono::steady_clock::now() + polling_time;
    while (std::chrono::steady_clock::now() < deadline) {
      between_polls();
      if (has_come()) return;
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    if (!has_come()) changed_.wait(lock);
    --sleepers_;
  }

  std::atomic<State> state_ = State::idle;
  const Task* task_ = nullptr;
  int number_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
};

/// OMP_NUM_THREADS, which is how numerical libraries are told, or else the cores that are allowed.
int thread_limit() {
  const char* const text = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe): read
  const long asked = text == nullptr ? 0 : std::strtol(text, nullptr, 10);
  if (asked > 0) return static_cast<int>(std::min<long>(asked, CPU_SETSIZE));
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::thread::hardware_concurrency());
}

class Pool final : public ThreadPool {
 public:
  Pool() { pthread_atfork(nullptr, nullptr, forget_workers); }

  int concurrency() const override {
    return omp_get_max_threads != nullptr ? omp_get_max_threads() : thread_limit_;
  }

  void parallel_for(int count, const Task& task) override {
    // Task `n` goes to the `n`th worker if that is idle, so that it finds its data in the cache.
    Worker* helpers = nullptr;
    int offered = 0;
    std::atomic<Worker*>* link = &first_;
    for (int seen = 0; offered + 1 < count; ++seen) {
      const bool may_grow = seen + 1 < std::max(count, thread_limit_);
      if (*link == nullptr && !(may_grow && add_worker(link))) break;
      Worker* const worker = *link;
      link = &worker->next_in_pool;
      if (!worker->reserve()) continue;
      worker->next_in_call = std::exchange(helpers, worker);
      worker->update(task, ++offered);
    }

    task(0);
    for (int number = offered + 1; number < count; ++number) task(number);
    for (Worker* one = helpers; one != nullptr; one = one->next_in_call) one->take_back();
    while (helpers != nullptr) std::exchange(helpers, helpers->next_in_call)->wait_and_release();
  }

 private:
  /// Their threads are not in the child.
  static void forget_workers() { static_cast<Pool&>(default_pool()).first_ = nullptr; }

  /// At the end of the list. False if the system has no room for one.
  static bool add_worker(std::atomic<Worker*>* link) {
    try {
      auto* const worker = new Worker;
      for (Worker* last = nullptr; !link->compare_exchange_strong(last, worker); last = nullptr)
        link = &last->next_in_pool;
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  int thread_limit_ = thread_limit();
  std::atomic<Worker*> first_ = nullptr;
};

}  // namespace

ThreadPool& default_pool() {
  static auto* const pool = new Pool;  // Never destroyed, like the back end that uses it.
  return *pool;
}

}  // namespace flipfold::detail::cpu
