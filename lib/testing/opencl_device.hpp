// For tests that need an OpenCL device.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "device/device_backend.hpp"
#include "flipfold/device.hpp"
#include "flipfold/error.hpp"

namespace flipfold::testing {

/// Skips its tests if there is no device. The program then exits with 77, for "skipped".
class OnOpenCl : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      device_ = Device::open("opencl");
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

}  // namespace flipfold::testing
