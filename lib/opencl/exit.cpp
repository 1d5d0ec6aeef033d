#include "opencl/exit.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>
#include <system_error>
#include <thread>

namespace flipfold::detail::opencl {
namespace {

using Clock = std::chrono::steady_clock;

/// A queue may be waiting for a caller's event that will now never come.
constexpr std::chrono::seconds longest_wait{20};

struct Queues {
  std::mutex mutex;
  std::set<const cl::CommandQueue*> live;
};

std::atomic<Queues*> queues = nullptr;
std::atomic<bool> exiting = false;

void finish(const cl::CommandQueue& queue, Clock::time_point deadline) {
  try {
    cl::Event end;
    queue.enqueueMarkerWithWaitList(nullptr, &end);
    queue.flush();
    while (end.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE &&
           Clock::now() < deadline)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
  } catch (const cl::Error&) {
    return;  // A queue that has failed does no more work.
  }
}

void finish_all() {
  if (exiting.exchange(true) || queues == nullptr || !runtime_is_usable()) return;
  const auto finish_each = [] {
    const std::scoped_lock lock(queues.load()->mutex);
    const Clock::time_point deadline = Clock::now() + longest_wait;
    for (const cl::CommandQueue* const queue : queues.load()->live) finish(*queue, deadline);
  };
  try {
    // This thread's thread-local objects are gone, and some runtimes use theirs in every call.
    std::thread(finish_each).join();
  } catch (const std::system_error&) {
    return;  // There is no thread to be had.
  }
}

/// `atexit` alone would be too late: the compiler makes static objects as it goes, and those are
/// destroyed first. The main thread's thread-local objects are destroyed before any of them.
[[gnu::constructor]] void watch_main_thread() {
  struct Watch {
    ~Watch() { finish_all(); }
  };
  if (gettid() != getpid()) return;
  thread_local const Watch watch;
}

Queues& registered() {
  [[maybe_unused]] static const int watching = [] {
    queues = new Queues;
    return std::atexit(finish_all);  // For an exit from another thread.
  }();
  return *queues;
}

}  // namespace

FinishedAtExit::FinishedAtExit(const cl::CommandQueue& queue) : queue_(queue) {
  const std::scoped_lock lock(registered().mutex);
  registered().live.insert(&queue_);
}

FinishedAtExit::~FinishedAtExit() {
  const std::scoped_lock lock(registered().mutex);
  registered().live.erase(&queue_);
}

bool is_exiting() { return exiting; }

}  // namespace flipfold::detail::opencl
