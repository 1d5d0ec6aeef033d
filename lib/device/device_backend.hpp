// The back end of any device that has a Driver: it chooses launches, specialises and caches their
// kernels, and queues them.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device/disk_cache.hpp"
#include "device/driver.hpp"
#include "device/launch.hpp"
#include "device/workspace.hpp"

namespace flipfold::detail::device {

class DeviceBackend final : public Backend {
 public:
  /// `traits` are normally the driver's own. Tests pass others, to run a GPU's geometry or 64-bit
  /// indices on the device that they have.
  DeviceBackend(std::shared_ptr<Driver> driver, Traits traits, DiskCache disk_cache);

  const DeviceInfo& info() const override { return traits_.info; }
  Queue::Kind queue_kind() const override { return traits_.queue_kind; }
  const Traits& traits() const { return traits_; }
  const std::shared_ptr<Driver>& driver() const { return driver_; }

  std::unique_ptr<Buffer> allocate(std::int64_t bytes) override { return driver_->allocate(bytes); }
  void write(Address destination, const void* source, std::int64_t bytes) override {
    driver_->write(destination, source, bytes);
  }
  void read(void* destination, Address source, std::int64_t bytes) override {
    driver_->read(destination, source, bytes);
  }
  void synchronize() override { driver_->synchronize(); }
  void release_scratch() override;
  ProfileStatus load_profile(const std::string& path) override;
  void check_may_allocate(const Queue& queue) override { driver_->identify(queue); }

  void run(const Call& call) override;
  std::unique_ptr<Job> prepare(const Call& call) override;
  std::string explain(const Call& call) const override;

 private:
  class Prepared;

  /// Launches, and the kernel of each.
  struct Program {
    std::vector<Launch> launches;
    std::vector<Kernel*> kernels;
  };

  // These need the mutex.
  /// A block that the caller did not choose shrinks to what each kernel allows.
  void make_program(Program& program, const Call& call, bool block_is_ours);
  void submit(const Program& program, const Operands& operands, const Workspace& workspace,
              const Queue& queue);
  Kernel& kernel_for(const Variant& variant);

  std::unique_ptr<Kernel> build(const Variant& variant) const;

  std::shared_ptr<Driver> driver_;
  Traits traits_;
  DiskCache disk_cache_;

  /// Held while a call is queued, so that no other's launches come between two that share scratch.
  mutable std::mutex mutex_;
  Profile profile_;
  std::map<Variant, std::unique_ptr<Kernel>> kernels_;
  Workspaces workspaces_;
  Program current_;  ///< Kept for its capacity.
};

/// The driver of a back end whose queues are of this kind. Refuses any other.
Driver& driver_of(Backend& backend, Queue::Kind kind);

}  // namespace flipfold::detail::device
