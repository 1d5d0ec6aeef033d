#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "device/disk_cache.hpp"
#include "device/driver.hpp"
#include "device/launch.hpp"

namespace flipfold::detail::device {

/// A device's compiled kernels, which last as long as it does. Any number of threads may use it.
class KernelCache {
 public:
  KernelCache(Driver& driver, const DeviceInfo& info, DiskCache disk_cache)
      : driver_(driver), info_(info), disk_cache_(std::move(disk_cache)) {}

  /// Null until it is built. It never waits for a compiler.
  Kernel* find(const Variant& variant);

  /// Loads or compiles it, or waits for the thread that is doing so.
  void build(const Launch& launch);

 private:
  struct Entry {
    std::mutex building;
    std::unique_ptr<Kernel> kernel;
    std::atomic<bool> is_built = false;
  };

  Entry& entry_of(const Variant& variant);
  std::unique_ptr<Kernel> load_or_compile(const Launch& launch) const;

  Driver& driver_;
  const DeviceInfo& info_;
  DiskCache disk_cache_;
  std::mutex mutex_;
  std::map<Variant, Entry> entries_;
};

}  // namespace flipfold::detail::device
