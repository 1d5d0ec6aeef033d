// What a device back end does besides computing: where arrays live, waiting, caching and threads.
#include <gtest/gtest.h>

#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/devices.hpp"
#include "testing/refusal.hpp"
#include "testing/scratch_folder.hpp"
#include "testing/spy_driver.hpp"

namespace flipfold {
namespace {

/// Long enough for a reduction to take two passes.
constexpr int length = 300'000;

class Backend : public testing::OnEither {
 protected:
  Device counted(const std::filesystem::path& cache = "") {
    counts = std::make_shared<testing::SpyDriver>(driver());
    return testing::SpyDriver::device(counts, cache);
  }

  void expect_only_launches(const auto& call) {
    counts->compiles = counts->waits = 0;
    counts->allocated = 0;
    call();
    EXPECT_EQ(counts->compiles, 0);
    EXPECT_EQ(counts->waits, 0);
    EXPECT_EQ(counts->allocated, 0);
  }

  std::shared_ptr<testing::SpyDriver> counts;
  const std::vector<int> numbers{1, 2, 3, 4, 5, 6};
};

TEST_P(Backend, QueuesCallsAndKeepsTheirResultsOnTheDevice) {
  Array<int> array = counted().upload(view(numbers, {2, 3}));
  counts->waits = 0;
  reverse(array);
  const auto position = argmax(sum(array, {.dims = {0}}));
  EXPECT_EQ(counts->waits, 0);
  EXPECT_EQ(position.item(), 0);
  EXPECT_EQ(counts->waits, 1);
}

TEST_P(Backend, TakesOtherThreadsCallsWhileOneCompiles) {
  const Array<int> array = counted().upload(numbers);
  ASSERT_EQ(sum(array).item(), 21);
  std::future<std::int64_t> meanwhile;
  counts->edit = [&](std::string source) {
    meanwhile = std::async(std::launch::async, [&] { return sum(array).item(); });
    EXPECT_EQ(meanwhile.wait_for(std::chrono::minutes(1)), std::future_status::ready);
    return source;
  };
  EXPECT_EQ(max(array).item(), 6);
  EXPECT_EQ(meanwhile.get(), 21);
}

TEST_P(Backend, OnlyLaunchesForAPreparedOrARepeatedCall) {
  const Device spied = counted();
  Array<int> ones = spied.upload(std::vector<int>(length, 1));
  Array<std::int64_t> total = spied.upload(std::vector<std::int64_t>{7});
  const View<std::int64_t> scalar = total.view().restride({}, {});
  const PreparedCall prepared = prepare_reduce(Op::sum, scalar, ones);
  EXPECT_GT(counts->allocated, 0);
  EXPECT_EQ(total.item(), 7) << "preparing must not run the call";
  expect_only_launches(prepared);
  EXPECT_EQ(total.item(), length);

  sum(scalar, ones);
  expect_only_launches([&] { sum(scalar, ones, {.init = 1}); });
  EXPECT_EQ(total.item(), length + 1);

  spied.release_scratch();
  expect_only_launches(prepared);
  sum(scalar, ones);
  EXPECT_GT(counts->allocated, 0);
}

TEST_P(Backend, FitsItsOwnBlockToAKernelsLimitAndRefusesACallersThatIsPastIt) {
  counted();
  counts->block_limit = 24;
  detail::device::Traits traits = counts->traits();
  traits.defaults = detail::device::gpu_defaults;
  const Device limited(std::make_shared<detail::device::DeviceBackend>(
      counts, traits, detail::device::DiskCache("")));
  Array<int> array = limited.upload(numbers);
  reverse(array);
  EXPECT_NE(testing::refusal([&] { reverse(array, {.block_size = 25}); }).find("allows 1 to 24"),
            std::string::npos);
  EXPECT_EQ(array.to_vector(), (std::vector{6, 5, 4, 3, 2, 1}));
}

TEST_P(Backend, KeepsTheTemporaryOfACallThatOverlaps) {
  Array<int> array = counted().upload(numbers);
  const View<int> front = array.view().slice(0, 0, 5);
  const View<int> back = array.view().slice(0, 1, 6);
  expect_only_launches(prepare_reverse(back, front));
  EXPECT_EQ(array.to_vector(), (std::vector{1, 5, 4, 3, 2, 1}));
  reverse(back, front);
  expect_only_launches([&] { reverse(back, front); });
  EXPECT_EQ(array.to_vector(), (std::vector{1, 5, 4, 3, 2, 1}));
}

TEST_P(Backend, LetsAGroupTakeSeveralSharesWhenTheGridIsAtItsLimit) {
  const Device limited = device_with([](detail::device::Traits& traits) { traits.max_grid = 3; });
  std::vector<int> rising(length);
  std::iota(rising.begin(), rising.end(), 0);
  Array<int> array = limited.upload(rising);
  EXPECT_NE(explain_reverse(array, array).find(" grid=3 "), std::string::npos);
  reverse(array);
  EXPECT_EQ(array.to_vector(), std::vector(rising.rbegin(), rising.rend()));
  EXPECT_EQ(sum(array).item(), std::int64_t{length} * (length - 1) / 2);
}

TEST_P(Backend, ReadsAStridedViewAndReversesInPlaceWithNoTemporary) {
  Array<int> array = counted().upload(std::vector<int>(1 << 20, 1));
  counts->allocated = 0;
  const View<int> every_other = array.view().slice(0, 0, 1 << 20, 2);
  reverse(every_other);
  EXPECT_EQ(counts->allocated, 0);
  EXPECT_EQ(sum(every_other).item(), 1 << 19);
  EXPECT_LT(counts->allocated, 1 << 15);
}

TEST_P(Backend, CompilesAKernelOnceForAllLengthsAndAllProcesses) {
  const testing::ScratchFolder cache;
  for (const int compiles : {1, 0}) {
    const Device fresh = counted(cache.path());
    for (const int n : {1000, 2000, 3000}) {
      std::vector<int> expected(static_cast<std::size_t>(n));
      expected.front() = n;
      const Array<int> result = reversed(fresh.upload(expected));
      std::swap(expected.front(), expected.back());
      EXPECT_EQ(result.to_vector(), expected);
    }
    EXPECT_EQ(counts->compiles, compiles);
  }
}

TEST_P(Backend, RecompilesAKernelWhoseFileIsCutShort) {
  const testing::ScratchFolder cache;
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(max(counted(cache.path()).upload(numbers)).item(), 6);
    EXPECT_EQ(counts->compiles, 1);
    for (const auto& file : std::filesystem::directory_iterator(cache.path()))
      resize_file(file, file.file_size() - 1);
  }
}

TEST_P(Backend, CompilesAgainAfterAKernelDidNotCompile) {
  Array<int> array = counted().upload(numbers);
  counts->edit = [](const std::string& source) { return source + " oops"; };
  EXPECT_THROW(reverse(array), DeviceError);
  EXPECT_EQ(array.to_vector(), numbers);
  counts->edit = nullptr;
  reverse(array);
  EXPECT_EQ(array.to_vector(), (std::vector{6, 5, 4, 3, 2, 1}));
}

TEST_P(Backend, CopiesBetweenAnyViewsOnAnyDevices) {
  Array<int> array = device().upload(view(numbers, {2, 3}).permute({1, 0}));
  EXPECT_EQ(array.to_vector(), (std::vector{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(counted().upload(array).to_vector(), array.to_vector());
  std::vector<int> host(6);
  copy(view(host, {3, 2}).slice(1, 0, 1), array.view().slice(1, 1, 2));
  EXPECT_EQ(host, (std::vector{4, 0, 5, 0, 6, 0}));
}

TEST_P(Backend, RefusesToMixDevicesOrToShowDeviceMemoryToTheHost) {
  Array<int> array = device().upload(numbers);
  const std::string& id = device().info().id;
  EXPECT_EQ(testing::refusal([&] { reverse(array, numbers); }),
            "destination is on " + id +
                " and the source on cpu, but they must be on one device; see flipfold::copy");
  EXPECT_THROW(array.data(), InvalidArgument);
  EXPECT_THROW(reverse(array, {.block_size = device().info().max_block_size + 1}), InvalidArgument);
  EXPECT_THROW(device().allocate<char>({1LL << 55}), OutOfMemory);
  EXPECT_EQ(array.to_vector(), numbers);
}

TEST_P(Backend, IsOpenedByItsIndex) {
  EXPECT_EQ(Device::open(device().info().id), device());
  EXPECT_NE(testing::refusal<DeviceNotFound>([] {
              Device::open(GetParam() + ":99");
            }).find(device().info().id),
            std::string::npos);
}

TEST_P(Backend, ServesSeveralThreadsAtOnce) {
  std::vector<std::jthread> threads;
  for (int value = 1; value <= 3; ++value) {
    threads.emplace_back([&, value] {
      const Array<int> array = device().upload(std::vector<int>(length, value));
      for (int i = 0; i < 10; ++i) EXPECT_EQ(sum(array).item(), length * value);
    });
  }
}

TEST_P(Backend, ReportsACompileErrorWithItsLog) {
  const std::string message =
      testing::refusal<DeviceError>([&] { driver()->compile("void run() { oops; }"); });
  EXPECT_NE(message.find("oops"), std::string::npos) << message;
}

FLIPFOLD_TEST_ON_EITHER(Backend);

}  // namespace
}  // namespace flipfold
