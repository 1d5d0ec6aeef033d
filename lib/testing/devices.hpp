// For tests that need a device.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "device/device_backend.hpp"
#include "flipfold/device.hpp"
#include "flipfold/error.hpp"

namespace flipfold::testing {

/// Skips its tests if there is no such device. The program then exits with 77, for "skipped".
class OnDevice : public ::testing::Test {
 protected:
  void open(const std::string& id) {
    try {
      device_ = Device::open(id);
    } catch (const DeviceNotFound& absent) {
      GTEST_SKIP() << absent.what();
    }
  }

  const Device& device() const { return device_; }

  std::shared_ptr<detail::device::Driver> driver() const {
    return dynamic_cast<detail::device::DeviceBackend&>(device_.backend()).driver();
  }

  /// The same device, taken for one with other traits.
  Device device_with(const auto& change) const {
    detail::device::Traits traits = driver()->traits();
    change(traits);
    return Device(std::make_shared<detail::device::DeviceBackend>(driver(), traits,
                                                                  detail::device::DiskCache("")));
  }

 private:
  Device device_ = Device::cpu();
};

class OnOpenCl : public OnDevice {
  void SetUp() override { open("opencl"); }
};

/// A GPU, or the emulator if that is first on the library path.
class OnCuda : public OnDevice {
  void SetUp() override { open("cuda"); }
};

class OnEither : public OnDevice, public ::testing::WithParamInterface<std::string> {
  void SetUp() override { open(GetParam()); }
};

}  // namespace flipfold::testing

/// Names an OnEither's tests `On/Suite.Test/opencl` and `On/Suite.Test/cuda`.
#define FLIPFOLD_TEST_ON_EITHER(Suite)                                     \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::Values("opencl", "cuda"), \
                           [](const auto& test) { return test.param; })
