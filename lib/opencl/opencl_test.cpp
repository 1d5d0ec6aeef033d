// What a device back end does besides computing: where arrays live, waiting, caching and threads.
#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "testing/opencl_device.hpp"
#include "testing/refusal.hpp"
#include "testing/scratch_folder.hpp"

namespace flipfold {
namespace {

using namespace detail::device;  // NOLINT(google-build-using-namespace)
using detail::Address;
using detail::Buffer;

/// Counts the calls that are slow or that wait.
class CountingDriver final : public Driver {
 public:
  explicit CountingDriver(std::shared_ptr<Driver> real) : real_(std::move(real)) {}

  const Traits& traits() const override { return real_->traits(); }
  std::string_view prelude() const override { return real_->prelude(); }
  std::unique_ptr<Kernel> compile(const std::string& source) override {
    ++compiles;
    return real_->compile(source);
  }
  std::unique_ptr<Kernel> load(const std::string& binary) override { return real_->load(binary); }
  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override {
    allocated += bytes;
    return real_->allocate(bytes);
  }
  void write(Address to, const void* from, std::int64_t bytes) override {
    ++waits;
    real_->write(to, from, bytes);
  }
  void read(void* to, Address from, std::int64_t bytes) override {
    ++waits;
    real_->read(to, from, bytes);
  }
  void launch(Kernel& kernel, const Dispatch& dispatch) override {
    real_->launch(kernel, dispatch);
  }
  void synchronize() override {
    ++waits;
    real_->synchronize();
  }

  int compiles = 0;
  int waits = 0;
  std::int64_t allocated = 0;

 private:
  std::shared_ptr<Driver> real_;
};

class OpenCl : public testing::OnOpenCl {
 protected:
  Device counted(const std::filesystem::path& cache = "") {
    counts = std::make_shared<CountingDriver>(driver());
    return Device(std::make_shared<DeviceBackend>(counts, counts->traits(), DiskCache(cache)));
  }

  std::shared_ptr<CountingDriver> counts;
  const std::vector<int> numbers{1, 2, 3, 4, 5, 6};
};

TEST_F(OpenCl, QueuesCallsAndKeepsTheirResultsOnTheDevice) {
  Array<int> array = counted().upload(view(numbers, {2, 3}));
  counts->waits = 0;
  reverse(array);
  const auto position = argmax(sum(array, {.dims = {0}}));
  EXPECT_EQ(counts->waits, 0);
  EXPECT_EQ(position.item(), 0);
  EXPECT_EQ(counts->waits, 1);
}

TEST_F(OpenCl, ReadsAStridedViewAndReversesInPlaceWithNoTemporary) {
  Array<int> array = counted().upload(std::vector<int>(1 << 20, 1));
  counts->allocated = 0;
  const View<int> every_other = array.view().slice(0, 0, 1 << 20, 2);
  reverse(every_other);
  EXPECT_EQ(counts->allocated, 0);
  EXPECT_EQ(sum(every_other).item(), 1 << 19);
  EXPECT_LT(counts->allocated, 1 << 15);
}

TEST_F(OpenCl, CompilesAKernelOnceForAllLengthsAndAllProcesses) {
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

TEST_F(OpenCl, CopiesBetweenAnyViewsOnAnyDevices) {
  Array<int> array = device().upload(view(numbers, {2, 3}).permute({1, 0}));
  EXPECT_EQ(array.to_vector(), (std::vector{1, 4, 2, 5, 3, 6}));
  EXPECT_EQ(counted().upload(array).to_vector(), array.to_vector());
  std::vector<int> host(6);
  copy(view(host, {3, 2}).slice(1, 0, 1), array.view().slice(1, 1, 2));
  EXPECT_EQ(host, (std::vector{4, 0, 5, 0, 6, 0}));
}

TEST_F(OpenCl, RefusesToMixDevicesOrToShowDeviceMemoryToTheHost) {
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

TEST_F(OpenCl, IsOpenedByIndexOrByPartOfItsName) {
  EXPECT_EQ(Device::open(device().info().id), device());
  EXPECT_EQ(Device::open("opencl:" + device().info().name.substr(1)).info().name,
            device().info().name);
  EXPECT_THROW(Device::open("opencl:no such name"), DeviceNotFound);
}

TEST_F(OpenCl, ServesSeveralThreadsAtOnce) {
  constexpr int length = 300'000;
  std::vector<std::jthread> threads;
  for (int value = 1; value <= 3; ++value) {
    threads.emplace_back([&, value] {
      const Array<int> array = device().upload(std::vector<int>(length, value));
      for (int i = 0; i < 30; ++i) EXPECT_EQ(sum(array).item(), length * value);
    });
  }
}

TEST_F(OpenCl, ReportsACompileErrorWithItsLog) {
  const std::string message =
      testing::refusal<DeviceError>([&] { driver()->compile("__kernel void run() { oops; }"); });
  EXPECT_NE(message.find("oops"), std::string::npos) << message;
}

}  // namespace
}  // namespace flipfold
