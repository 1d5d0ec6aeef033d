#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "core/backend.hpp"

namespace flipfold::conformance {

/// Stands in front of a back end, and counts the kinds of plan that it is given, and the paths
/// that a device's kernels take for them.
class PlanCensus final : public detail::Backend {
 public:
  explicit PlanCensus(Device counted) : counted_(std::move(counted)) {}

  /// Prints the counts, and fails the test for each kind that never came.
  void expect_every_kind() const;
  void expect_every_reduction() const;
  void expect_every_gpu_path() const;

  void run(const detail::Call& call) override;

  const DeviceInfo& info() const override { return counted_.info(); }
  Queue::Kind queue_kind() const override { return counted_.backend().queue_kind(); }
  std::unique_ptr<detail::Buffer> allocate(std::int64_t bytes) override {
    return counted_.backend().allocate(bytes);
  }
  void write(detail::Address to, const void* from, std::int64_t bytes) override {
    counted_.backend().write(to, from, bytes);
  }
  void read(void* to, detail::Address from, std::int64_t bytes) override {
    counted_.backend().read(to, from, bytes);
  }
  void synchronize() override { counted_.synchronize(); }
  std::unique_ptr<detail::Job> prepare(const detail::Call& call) override {
    return counted_.backend().prepare(call);
  }
  std::string explain(const detail::Call& call) const override {
    return counted_.backend().explain(call);
  }

 private:
  Device counted_;
  std::map<std::string, int> gpu_paths_;
  std::array<int, detail::move_kind_names.size()> move_kinds_{};
  std::array<int, detail::move_mode_names.size()> move_modes_{};
  std::array<int, detail::reduce_kind_names.size()> reduce_kinds_{};
};

}  // namespace flipfold::conformance
