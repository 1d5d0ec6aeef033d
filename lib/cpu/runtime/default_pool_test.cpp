#include "cpu/runtime/default_pool.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/child_process.hpp"

namespace flipfold {
namespace {

using detail::cpu::default_pool;
using testing::holds_after_fork;

constexpr int length = 1 << 20;

auto thread_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

bool runs_each_task_once(int count) {
  std::vector<std::atomic<int>> runs(count);
  default_pool().parallel_for(count, [&](int task) { ++runs[task]; });
  return std::ranges::all_of(runs, [](const auto& times) { return times == 1; });
}

/// Runs `check` on a worker, by keeping the caller busy until one has come.
bool holds_on_a_worker(const auto& check) {
  std::atomic<int> answer = -1;
  default_pool().parallel_for(2, [&](int task) {
    if (task == 1) answer = check() ? 1 : 0;
    while (answer < 0) std::this_thread::yield();
  });
  return answer == 1;
}

TEST(DefaultPool, RunsEachTaskOnceForManyCallersAtOnceAndFromInsideATask) {
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 500; ++round) {
        if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        default_pool().parallel_for(
            2, [&](int /*task*/) { wrong += runs_each_task_once(1 + round % 5) ? 0 : 1; });
      }
    });
  }
  callers.clear();
  EXPECT_EQ(wrong, 0);
}

TEST(DefaultPool, HasThreadsAgainAfterAFork) {
  const std::vector<int> ones(length, 1);
  const auto adds = [&] { return sum(ones, {.threads = 2}).item() == length; };
  ASSERT_TRUE(adds());
  EXPECT_TRUE(holds_after_fork([&] {
    return adds() && holds_on_a_worker([] { return gettid() != getpid(); }) &&
           holds_after_fork(adds);
  }));
  EXPECT_TRUE(adds());
}

TEST(DefaultPool, LeavesTheHostsSignalsToTheHostsThreads) {
  EXPECT_TRUE(holds_on_a_worker([] {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return sigismember(&blocked, SIGTERM) == 1 && sigismember(&blocked, SIGSEGV) == 0;
  }));
}

TEST(DefaultPool, DoesWithoutTheThreadsThatCannotBeStarted) {
  EXPECT_TRUE(holds_after_fork([] {
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 50);
    pthread_setattr_default_np(&huge);
    return runs_each_task_once(8) && thread_count() == 1;
  }));
}

TEST(DefaultPool, IsNotStartedByAnyCallWithOneThread) {
  EXPECT_TRUE(holds_after_fork([] {
    std::vector<float> numbers(length, 1);
    const auto square = view(numbers, {1024, 1024});
    Array<float> array = Device::cpu().upload(square.permute({1, 0}), {.threads = 1});
    copy(square, array.download({.threads = 1}), {.threads = 1});
    reverse(square.slice(0, 1, 1024), square.slice(0, 0, 1023), {.threads = 1});
    const float exact = sum(array.to_vector({.threads = 1}), {.exact = true, .threads = 1});
    const float custom = reduce(reduction(std::plus()), numbers, {.threads = 1});
    if (exact != length || custom != length || thread_count() != 1) return false;
    copy(square, array, {.threads = 2});
    return thread_count() == 2;
  }));
}

}  // namespace
}  // namespace flipfold
