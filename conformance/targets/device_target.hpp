// flipfold's own devices as targets, through the public API.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flipfold/flipfold.hpp"
#include "targets/target.hpp"

namespace flipfold::conformance {

/// A case whose buffers are on a device, ready to be called any number of times.
class LoadedCase {
 public:
  /// Throws InvalidArgument if the case's views cannot be made. `c` must outlive this.
  LoadedCase(const Device& device, const Case& c, const Memory& memory);

  /// Queues the call.
  void call() { call(reverse_options_, reduce_options_); }
  void call_with(std::int64_t items_per_thread, std::int64_t block_size);
  std::string explain() const;

  const AnyView& source() const { return source_; }
  const AnyView& destination() const { return destination_; }

  /// Waits, and copies the buffers back. Throws Error if the call returned the wrong kind of array.
  void download(Memory& memory) const;

 private:
  void call(const ReverseOptions& reversing, const ReduceOptions& reducing);

  const Case& case_;
  std::array<Array<std::byte>, 2> buffers_;
  AnyView source_;
  AnyView destination_;
  ReverseOptions reverse_options_;
  ReduceOptions reduce_options_;
  std::optional<AnyArray> returned_;
};

class DeviceTarget final : public Target {
 public:
  DeviceTarget(std::string name, Device device)
      : name_(std::move(name)), device_(std::move(device)) {}

  const std::string& name() const override { return name_; }
  const DeviceInfo& device() const override { return device_.info(); }
  const Device& handle() const { return device_; }
  Outcome run(const Case& c, Memory& memory) override;

 private:
  std::string name_;
  Device device_;
};

/// Opens each name, or every device if there are none. Throws DeviceNotFound.
std::vector<DeviceTarget> open_targets(const std::vector<std::string>& names);

}  // namespace flipfold::conformance
