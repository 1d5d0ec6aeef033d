// The back end of any device that has a Driver: it chooses launches, specialises and caches their
// kernels, and queues them.
#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "device/disk_cache.hpp"
#include "device/driver.hpp"
#include "device/fork_check.hpp"
#include "device/kernel_cache.hpp"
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
  bool is_write_only(const Address& address) const override {
    return driver_->is_write_only(address);
  }
  void check_may_allocate(const Queue& queue) override { driver_->refuse_capture(queue); }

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

  /// Takes the mutex. Throws DeviceLost in the child of a fork, where it may never be free.
  std::unique_lock<std::mutex> lock() const;

  /// Chooses the launches and finds their kernels. It lets go of `held` while it compiles one.
  void make_program(Program& program, const Call& call, std::unique_lock<std::mutex>& held);
  /// The same from the kernels that there are. Returns the first that is missing, if any. A block
  /// that the caller did not choose shrinks to what each kernel allows.
  const Launch* try_program(Program& program, const Call& call, bool block_is_ours);
  /// Needs the mutex.
  void submit(const Program& program, const Operands& operands, Workspace& workspace,
              const Queue& queue);

  std::shared_ptr<Driver> driver_;
  Traits traits_;
  KernelCache kernels_;
  ForkCheck fork_check_;

  /// Held while a call is queued, so that no other's launches come between two that share scratch.
  mutable std::mutex mutex_;
  Profile profile_;
  Workspaces workspaces_;
  Program current_;  ///< Kept for its capacity.
};

/// The driver of a back end whose queues are of this kind. Refuses any other.
Driver& driver_of(Backend& backend, Queue::Kind kind);

}  // namespace flipfold::detail::device
