// The back end of any device that has a Driver: it chooses launches, specialises and caches their
// kernels, and queues them.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/disk_cache.hpp"
#include "device/driver.hpp"
#include "device/launch.hpp"

namespace flipfold::detail::device {

class DeviceBackend final : public Backend {
 public:
  /// `traits` are normally the driver's own. Tests pass others, to run a GPU's geometry or 64-bit
  /// indices on the device that they have.
  DeviceBackend(std::shared_ptr<Driver> driver, Traits traits, DiskCache disk_cache);

  const DeviceInfo& info() const override { return traits_.info; }
  const std::shared_ptr<Driver>& driver() const { return driver_; }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override { return driver_->allocate(bytes); }
  void write(Address destination, const void* source, std::int64_t bytes) override {
    driver_->write(destination, source, bytes);
  }
  void read(void* destination, Address source, std::int64_t bytes) override {
    driver_->read(destination, source, bytes);
  }
  void synchronize() override { driver_->synchronize(); }

  void run(const ReversePlan& plan, const Operands& operands) override;
  void run(const ReducePlan& plan, const Operands& operands) override;
  std::string explain(const ReversePlan& plan, const Operands& operands) const override;
  std::string explain(const ReducePlan& plan, const Operands& operands) const override;

 private:
  void queue(const std::vector<Launch>& launches, const Operands& operands);
  Kernel& kernel_for(const Variant& variant);
  std::unique_ptr<Kernel> build(const Variant& variant) const;

  std::shared_ptr<Driver> driver_;
  Traits traits_;
  DiskCache disk_cache_;

  /// Held while a call is queued. The queue is in order, so calls can share the scratch.
  std::mutex mutex_;
  std::map<Variant, std::unique_ptr<Kernel>> kernels_;
  std::array<std::unique_ptr<Buffer>, 2> scratch_;
};

}  // namespace flipfold::detail::device
